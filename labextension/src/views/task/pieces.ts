/** A hunk's lines cut into pieces: coloured by syntax, and marked where a line differs from the one it replaces. */
import { diffWordsWithSpace } from 'diff';

import type { DiffLine } from '../../api/generated';
import type { Host } from '../host';

/** Lines that need more edits than this are not worth comparing by word. */
const MOST_EDITS = 24;

export interface Piece {
  text: string;
  className?: string;
  changed?: boolean;
}

type ByLine = Map<DiffLine, Piece[]>;

/** Pairs the removed and added lines of each change that has as many of both. */
function replacements(lines: DiffLine[]): [DiffLine, DiffLine][] {
  const kinds = lines.map(line => line.kind.charAt(0)).join('');
  return [...kinds.matchAll(/(r+)(a*)/g)].flatMap(({ index, 1: removed = '', 2: added = '' }) =>
    removed.length === added.length
      ? lines
          .slice(index, index + removed.length)
          .map((line, at) => [line, lines[index + removed.length + at] ?? line] as [DiffLine, DiffLine])
      : []
  );
}

export function changedWords(lines: DiffLine[]): ByLine {
  const words: ByLine = new Map();
  for (const [before, after] of replacements(lines)) {
    const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: MOST_EDITS }) ?? [];
    const common = parts.filter(part => !part.added && !part.removed).map(part => part.value.trim());
    if (common.join('').length < Math.min(before.text.trim().length, after.text.trim().length) / 3) continue;
    const side = (without: 'added' | 'removed') =>
      parts
        .filter(part => !part[without])
        .map(part => ({ text: part.value, changed: part.added || part.removed }));
    words.set(before, side('added')).set(after, side('removed'));
  }
  return words;
}

/** Each side is coloured as one text, since a string or a comment can span lines. */
export async function syntaxColours(host: Host, lines: DiffLine[], language: string): Promise<ByLine> {
  const colours: ByLine = new Map();
  for (const without of ['added', 'removed']) {
    const side = lines.filter(line => line.kind !== without);
    const into = document.createElement('div');
    await host.highlight?.(side.map(line => line.text).join('\n'), language, into);
    const rows: Piece[][] = [[]];
    for (const node of into.childNodes) {
      const className = node instanceof Element ? node.className : undefined;
      (node.textContent ?? '').split('\n').forEach((text, index) => {
        if (index) rows.push([]);
        rows.at(-1)?.push({ text, className });
      });
    }
    side.forEach((line, index) => {
      const row = rows[index];
      // A reviewer must see the line itself, whatever a highlighter makes of it.
      if (row?.map(piece => piece.text).join('') === line.text) colours.set(line, row);
    });
  }
  return colours;
}

/** Two cuts of one text, as one. */
export function overlay(colours: Piece[], words: Piece[]): Piece[] {
  const rest = [...colours];
  return words.flatMap(({ text, changed }) => {
    const pieces: Piece[] = [];
    for (let next; text && (next = rest.shift()); text = text.slice(next.text.length)) {
      pieces.push({ ...next, text: next.text.slice(0, text.length), changed });
      if (next.text.length > text.length) rest.unshift({ ...next, text: next.text.slice(text.length) });
    }
    return pieces;
  });
}
