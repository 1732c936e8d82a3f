/** A person's unsent review of a task. It outlives the panel and a reload, and every view of it is one. */
import type { Diff, DiffLine, FileDiff, LineCommentOutput } from '../../api/generated';
import { Store } from '../../api/store';
import { loadDraft, saveDraft } from '../chat/drafts';

export type LineComment = LineCommentOutput;
export type Anchor = Omit<LineComment, 'text'>;

interface ReviewState {
  note: string;
  remarks: LineComment[];
  /** The key of the remark that is being written. */
  editing: string | null;
  /** The form that sends it is shown. */
  open: boolean;
}

export function anchorOf(path: string, cell: number | null, line: DiffLine): Anchor {
  const side = line.kind === 'removed' ? 'old' : 'new';
  return { path, cell, side, line: line[side] ?? 0, quote: line.text };
}

/** With the line's text, so that a remark never moves to other code that has taken the line's number. */
export const keyOf = ({ path, cell, side, line, quote }: Anchor) =>
  [path, cell, side, line, quote].join('\0');

export function placeOf({ cell, side, line }: Anchor): string {
  return `${cell ? `cell ${cell}, ` : ''}${side === 'old' ? 'old ' : ''}line ${line}`;
}

export function anchorsIn(file: FileDiff): Anchor[] {
  return [{ number: null, hunks: file.hunks }, ...(file.cells ?? [])].flatMap(({ number, hunks }) =>
    hunks.flatMap(hunk => hunk.lines.map(line => anchorOf(file.path, number, line)))
  );
}

/** The same line in a newer diff: at its number, or else the only one there with its text. */
export function findAgain(remark: LineComment, diff: Diff): Anchor | undefined {
  const { path, cell, side, line, quote } = remark;
  const alike = diff.files
    .filter(file => file.path === path)
    .flatMap(anchorsIn)
    .filter(each => each.cell === cell && each.side === side && each.quote === quote);
  return alike.length === 1 ? alike[0] : alike.find(each => each.line === line);
}

export class Review extends Store<ReviewState> {
  constructor(key: string) {
    const kept = JSON.parse(loadDraft(key).text || '{}') as Partial<ReviewState>;
    super({ note: '', remarks: [], editing: null, open: false, ...kept });
    const warn = (event: BeforeUnloadEvent) => event.preventDefault();
    const keep = () => {
      const [{ note }, remarks] = [this.get(), this.written];
      const text = note || remarks.length ? JSON.stringify({ note, remarks }) : '';
      saveDraft(key, { text, attachments: [] });
      // The draft ends with the browser's tab, and a page cannot tell closing from a reload.
      if (note.trim() || remarks.length) window.addEventListener('beforeunload', warn);
      else window.removeEventListener('beforeunload', warn);
    };
    keep();
    this.subscribe(keep);
  }

  get written(): LineComment[] {
    return this.get().remarks.filter(each => each.text.trim());
  }

  begin(anchor: Anchor): void {
    const [remarks, editing] = [this.written, keyOf(anchor)];
    const known = remarks.some(each => keyOf(each) === editing);
    this.update({ remarks: known ? remarks : [...remarks, { ...anchor, text: '' }], editing });
  }

  write(remark: LineComment, text: string): void {
    this.update({ remarks: this.get().remarks.map(each => (each === remark ? { ...each, text } : each)) });
  }

  finish(): void {
    this.update({ remarks: this.written, editing: null });
  }

  drop(...dropped: LineComment[]): void {
    this.update({ remarks: this.get().remarks.filter(each => !dropped.includes(each)) });
  }

  /** Moves each remark along with its line. */
  follow(diff: Diff): void {
    const { remarks, editing } = this.get();
    const taken = new Set(remarks.map(keyOf));
    const moved = remarks.map(each => {
      const found = findAgain(each, diff);
      if (!found || taken.has(keyOf(found))) return each;
      taken.add(keyOf(found));
      return { ...each, ...found };
    });
    const edited = moved[remarks.findIndex(each => keyOf(each) === editing)];
    this.update({ remarks: moved, editing: edited ? keyOf(edited) : null });
  }
}

const reviews = new Map<string, Review>();

export function reviewOf(taskId: string): Review {
  const review = reviews.get(taskId) ?? new Review(`task-review:${taskId}`);
  reviews.set(taskId, review);
  return review;
}
