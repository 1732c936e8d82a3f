import type { KeyboardEvent, PointerEvent } from 'react';

import type { TaskCard } from '../../api/generated';
import { Store } from '../../api/store';
import type { TaskStatus } from '../../api/tasks';
import { arrange, type Lanes, locate } from './arrange';
import type { CardActions } from './Card';
import { followPress } from './pointerDrag';
import { COLUMNS, effectOf, refusalOf, STATUSES } from './statuses';

const PAGE_CARDS = 10;
const SIDEWAYS: Partial<Record<string, number>> = { ArrowLeft: -1, ArrowRight: 1 };
const DOWNWARDS: Partial<Record<string, number>> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -PAGE_CARDS,
  PageDown: PAGE_CARDS,
  Home: -Infinity,
  End: Infinity
};

export interface HandlingState {
  /** The card that has the keyboard, or had it last. */
  cursor: string | null;
  carried: { id: string; over: TaskStatus | null; byKeys: boolean } | null;
  folded: TaskStatus[];
  /** What became of the last card that was carried. */
  said: string;
}

/** What the board holds now. */
interface Surroundings {
  lanes: Lanes;
  lacking?: string;
  onOpen?: (id: string) => void;
  onMove?: (task: TaskCard, to: TaskStatus) => void;
}

/** Going from card to card, and carrying one to another column, by pointer or by keys. */
export class Handling extends Store<HandlingState> implements CardActions {
  around: Surroundings = { lanes: arrange([], new Map()) };
  columns: HTMLElement | null = null;
  private readonly elements = new Map<string, HTMLElement>();
  /** A card that gets the keyboard as soon as it is drawn. */
  private owed: { id: string; preventScroll: boolean } | null = null;

  constructor() {
    super({ cursor: null, carried: null, folded: ['cancelled'], said: '' });
  }

  open(id: string): void {
    this.around.onOpen?.(id);
  }

  move(task: TaskCard, to: TaskStatus): void {
    this.around.onMove?.(task, to);
  }

  drawn(id: string, element: HTMLElement): () => void {
    this.elements.set(id, element);
    if (this.owed?.id === id) element.focus(this.owed);
    return () => {
      this.elements.delete(id);
      if (!element.contains(document.activeElement)) return;
      // A card that changes column is drawn anew. If it is gone instead, the keys stay on the board.
      this.columns?.focus({ preventScroll: true });
      this.owe(id, true);
    };
  }

  focus(id: string): void {
    this.owe(id, false);
    this.update({ cursor: id });
    this.elements.get(id)?.focus();
  }

  reveal(id: string): void {
    this.elements.get(id)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  revealColumn(status: TaskStatus): void {
    const column = this.columns?.querySelector(`[data-column="${status}"]`);
    column?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  toggle(status: TaskStatus): void {
    const { folded } = this.get();
    this.update({
      folded: folded.includes(status) ? folded.filter(each => each !== status) : [...folded, status]
    });
  }

  /** Why the task cannot go there, or null if it can. */
  refusal(task: TaskCard, to: TaskStatus): string | null {
    return this.around.lacking ?? refusalOf(task, to);
  }

  readonly onFocus = ({ target }: { target: EventTarget }): void => {
    const { carried, cursor } = this.get();
    const id = cardAround(target)?.dataset.task;
    if (id && id !== cursor) this.update({ cursor: id });
    if (carried?.byKeys && target !== this.columns && id !== carried.id) this.drop(null);
  };

  readonly onBlur = ({ relatedTarget }: { relatedTarget: EventTarget | null }): void => {
    if (this.get().carried?.byKeys && !this.columns?.contains(relatedTarget as Node | null)) this.drop(null);
  };

  readonly onPointerDown = (event: PointerEvent): void => {
    const card = cardAround(event.target);
    const id = card?.dataset.task;
    // A finger scrolls, and moves a card with its menu.
    if (!id || !this.columns || event.button !== 0 || event.pointerType === 'touch') return;
    if (card.ariaBusy === 'true' || (event.target as Element).closest('button, .timon-popover')) return;
    followPress(event.nativeEvent, card, this.columns, {
      over: over => {
        if (this.get().carried?.over !== over)
          this.update({ carried: { id, over, byKeys: false }, said: '' });
      },
      drop: status => this.drop(status)
    });
  };

  readonly onKeyDown = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const id = (target as HTMLElement).dataset.task;
    const place = id ? locate(this.around.lanes, id) : null;
    const { carried } = this.get();
    if (!place) {
      const first = Object.values(this.unfolded()).flat()[0];
      if (target !== this.columns || !key.startsWith('Arrow') || !first) return;
      this.focus(first.id);
    } else if (carried?.byKeys) {
      if (!this.carry(key, carried)) return;
    } else if (key === 'Enter') {
      this.open(place.task.id);
    } else if (key === ' ') {
      const free = (target as HTMLElement).ariaBusy !== 'true';
      if (free) this.update({ carried: { id: place.task.id, over: place.status, byKeys: true }, said: '' });
    } else if (!this.walk(key, place.status, place.index)) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };

  private carry(key: string, carried: NonNullable<HandlingState['carried']>): boolean {
    const step = SIDEWAYS[key];
    if (step) {
      const over = STATUSES[STATUSES.findIndex(each => each === carried.over) + step];
      if (over) this.update({ carried: { ...carried, over } });
      if (over) this.revealColumn(over);
    } else if ([' ', 'Enter', 'Escape'].includes(key)) {
      this.drop(key === 'Escape' ? null : carried.over);
    } else {
      return key in DOWNWARDS;
    }
    return true;
  }

  private walk(key: string, status: TaskStatus, index: number): boolean {
    const [sideways = 0, downwards = 0] = [SIDEWAYS[key], DOWNWARDS[key]];
    if (!sideways && !downwards) return false;
    const lanes = Object.entries(this.unfolded()).filter(([, tasks]) => tasks.length);
    const [, tasks = []] = lanes[lanes.findIndex(([name]) => name === status) + sideways] ?? [];
    const next = tasks[Math.max(0, Math.min(index + downwards, tasks.length - 1))];
    if (next) this.focus(next.id);
    return true;
  }

  private drop(to: TaskStatus | null): void {
    const { carried } = this.get();
    const place = carried && locate(this.around.lanes, carried.id);
    if (!place || !to || to === place.status) {
      this.update({ carried: null });
      return;
    }
    const refusal = this.refusal(place.task, to);
    const said = refusal ? `“${place.task.title}” stays in ${COLUMNS[place.status].label}. ${refusal}` : '';
    this.update({ carried: null, said });
    if (!refusal) this.move(place.task, to);
  }

  /** What is said while a card is over a column. */
  prospect(task: TaskCard, over: TaskStatus | null): string {
    if (!over || over === task.status) return `Carrying “${task.title}”.`;
    return `${COLUMNS[over].label}: ${this.refusal(task, over) ?? `${effectOf(task, over)}.`}`;
  }

  private unfolded(): Partial<Lanes> {
    const { folded } = this.get();
    return Object.fromEntries(
      STATUSES.filter(each => !folded.includes(each)).map(each => [each, this.around.lanes[each]])
    );
  }

  /** Only for the drawing that is under way, so that it cannot take the keyboard later. */
  private owe(id: string, preventScroll: boolean): void {
    const owed = (this.owed = { id, preventScroll });
    setTimeout(() => {
      if (this.owed === owed) this.owed = null;
    });
  }
}

function cardAround(target: EventTarget): HTMLElement | null {
  return (target as Element).closest<HTMLElement>('[data-task]');
}
