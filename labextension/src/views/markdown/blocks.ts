/**
 * Cuts Markdown into blocks as it streams, looking at each line once. A finished block never changes,
 * so only the last one has to be parsed and laid out again.
 */

/** A longer block is cut into pieces, or the cost of a chunk would grow with it. */
const PIECE_LENGTH = 4000;

const FENCE = /^( *(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const LIST_ITEM = /^([-*+]|\d+[.)])\s/;
const NEW_PARAGRAPH = /^\p{L}/u;
const TABLE_HEAD = /^.*\|.*\n[ |:]*-[-|: ]*\n/;

export interface ProseBlock {
  kind: 'prose';
  text: string;
  /** It goes on from the block before, which was cut for its length. */
  continues: boolean;
}

export interface CodeBlock {
  kind: 'code';
  language: string;
  pieces: string[];
}

export type Block = ProseBlock | CodeBlock;

interface OpenCode {
  fence: string;
  language: string;
  pieces: string[];
}

function closes(fence: string, line: string): boolean {
  const mark = line.trim();
  return mark.startsWith(fence) && mark === fence.charAt(0).repeat(mark.length);
}

/** Where to cut an overlong line: after a sentence if possible, else after a word. */
function cutPoint(line: string): number {
  const head = line.slice(0, PIECE_LENGTH);
  for (const separator of ['. ', ' ']) {
    const index = head.lastIndexOf(separator);
    if (index > PIECE_LENGTH / 2) return index + separator.length;
  }
  return /[\uD800-\uDBFF]$/.test(head) ? PIECE_LENGTH - 1 : PIECE_LENGTH;
}

export class BlockSplitter {
  readonly finished: Block[] = [];
  /** How much text has been pushed. */
  length = 0;
  /** The whole lines of the open block, or of its last piece. */
  private lines = '';
  private partialLine = '';
  private continues = false;
  private afterBlankLine = false;
  private code: OpenCode | null = null;
  /** What ends the formula, or the code inside a list, that the open prose is in the middle of. */
  private innerEnd: ((line: string) => boolean) | null = null;

  push(text: string): void {
    this.length += text.length;
    const lines = (this.partialLine + text).split('\n');
    const last = lines.pop() ?? '';
    for (const line of lines) this.addLine(this.shorten(line));
    this.partialLine = this.shorten(last);
    // Or the paragraph before would be parsed again with each chunk, until this line is whole.
    if (this.afterBlankLine && !this.code && !this.innerEnd && NEW_PARAGRAPH.test(last)) this.finishProse();
  }

  /** The block that is still growing. */
  open(): Block {
    if (!this.code) return { kind: 'prose', text: this.lines + this.partialLine, continues: this.continues };
    const { fence, language, pieces } = this.code;
    const mayBeFence = fence.startsWith(this.partialLine.trim()) || closes(fence, this.partialLine);
    return { kind: 'code', language, pieces: [...pieces, this.lines + (mayBeFence ? '' : this.partialLine)] };
  }

  private shorten(line: string): string {
    while (line.length > PIECE_LENGTH) {
      const cut = cutPoint(line);
      if (!this.code && this.afterBlankLine) this.finishProse();
      this.lines += line.slice(0, cut);
      this.finishPiece();
      line = line.slice(cut);
    }
    return line;
  }

  private addLine(line: string): void {
    if (this.code) this.addCodeLine(this.code, line);
    else if (this.innerEnd) this.addInnerLine(this.innerEnd, line);
    else this.addProseLine(line);
  }

  private addCodeLine({ fence, language, pieces }: OpenCode, line: string): void {
    if (closes(fence, line) && !line.startsWith('    ')) {
      this.finished.push({ kind: 'code', language, pieces: [...pieces, this.lines] });
      this.lines = '';
      this.code = null;
      return;
    }
    if (this.lines.length > PIECE_LENGTH) this.finishPiece();
    this.lines += `${line}\n`;
  }

  private addInnerLine(ends: (line: string) => boolean, line: string): void {
    this.lines += `${line}\n`;
    if (ends(line)) this.innerEnd = null;
    else if (this.lines.length > 4 * PIECE_LENGTH) this.finishInnerPiece();
  }

  private addProseLine(line: string): void {
    const [, indent, fence, language = ''] = FENCE.exec(line) ?? [];
    if (fence && !indent) {
      this.finishProse();
      this.code = { fence, language, pieces: [] };
      return;
    }
    const atMargin = /^\S/.test(line);
    const sameList = LIST_ITEM.test(line) && LIST_ITEM.test(this.lines);
    if (atMargin && this.afterBlankLine && !sameList) this.finishProse();
    else if (this.lines.length > (atMargin ? 1 : 4) * PIECE_LENGTH) this.finishPiece();

    this.lines += `${line}\n`;
    this.afterBlankLine = !line.trim();
    if (fence) this.innerEnd = next => closes(fence, next);
    else if (line.trim() === '$$') this.innerEnd = next => next.includes('$$');
    else if (line.trim() === '\\[') this.innerEnd = next => next.includes('\\]');
  }

  /** Closes an overlong code block inside a list, and opens it again in the next piece. */
  private finishInnerPiece(): void {
    const opening = this.lines.split('\n').findLast(line => FENCE.test(line));
    const ends = this.innerEnd;
    this.finishPiece();
    if (opening === undefined) return;
    this.lines = `${opening.replace(/^[^`~]*/, ' ')}\n`;
    this.innerEnd = ends;
  }

  private finishPiece(): void {
    if (this.code) {
      this.code.pieces.push(this.lines);
      this.lines = '';
      return;
    }
    const tableHead = TABLE_HEAD.exec(this.lines)?.[0] ?? '';
    this.finishProse();
    this.lines = tableHead;
    this.continues = true;
  }

  private finishProse(): void {
    if (this.lines.trim()) this.finished.push({ kind: 'prose', text: this.lines, continues: this.continues });
    this.lines = '';
    this.continues = this.afterBlankLine = false;
    this.innerEnd = null;
  }
}

export function codeOf(pieces: string[]): string {
  return pieces.join('').replace(/\n$/, '');
}

/** The code of each fenced block that is not inside a list or a quote. */
export function codeBlocks(markdown: string): string[] {
  const splitter = new BlockSplitter();
  splitter.push(markdown);
  return [...splitter.finished, splitter.open()].flatMap(block =>
    block.kind === 'code' ? [codeOf(block.pieces)] : []
  );
}
