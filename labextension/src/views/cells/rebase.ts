import { diffArrays } from 'diff';

import type { Proposal } from '../../api/generated';

const PATIENCE_MS = 200;

export interface Rebased {
  old_source: string | null;
  new_source: string | null;
  /** What becomes of what the user has done to the cell since the agent read it. */
  edits: 'none' | 'kept' | 'replaced' | 'cell gone';
}

/** The base's lines from `start` up to `end` become `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

function hunks(base: string[], changed: string[]): Hunk[] | null {
  // Equal ends are set aside, or a changed line could be paired with its twin next to it.
  const shorter = Math.min(base.length, changed.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base[head] === changed[head]) head++;
  while (tail < shorter - head && base.at(-1 - tail) === changed.at(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  const parts = diffArrays(middle(base), middle(changed), { timeout: PATIENCE_MS });
  if (!parts) return null;
  const found: Hunk[] = [];
  let at = head;
  for (const { added, removed, value } of parts) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const lines = added ? value : [];
    const last = found.at(-1);
    if (last?.end === start) Object.assign(last, { end: at, lines: last.lines.concat(lines) });
    else found.push({ start, end: at, lines });
  }
  return found;
}

/** Both sides' changes, each at its own place in the base. Null if they overlap. */
function merged(base: string, theirs: string, ours: string): string | null {
  const lines = base.split('\n');
  const [one, other] = [hunks(lines, theirs.split('\n')), hunks(lines, ours.split('\n'))];
  if (!one || !other) return null;
  const pieces: string[][] = [];
  let last: Hunk | undefined;
  for (const hunk of [...one, ...other].sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (last?.start === hunk.start && last.end === hunk.end) {
      if (JSON.stringify(last.lines) === JSON.stringify(hunk.lines)) continue;
      return null;
    }
    if (last && hunk.start < last.end) return null;
    pieces.push(lines.slice(last?.end ?? 0, hunk.start), hunk.lines);
    last = hunk;
  }
  return [...pieces, lines.slice(last?.end ?? 0)].flat().join('\n');
}

/** The proposal as a change to the cell's present text, which is what a person sees and accepts. */
export function rebased({ old_source, new_source }: Proposal, present: string | null): Rebased {
  if (old_source === null || old_source === present) return { old_source, new_source, edits: 'none' };
  if (present === null) return { old_source, new_source, edits: 'cell gone' };
  const both = new_source === null ? null : merged(old_source, new_source, present);
  return { old_source: present, new_source: both ?? new_source, edits: both === null ? 'replaced' : 'kept' };
}
