import type { KeyboardEvent, PointerEvent } from 'react';

import type { Project, TaskCard } from '../../api/generated';
import { Store } from '../../api/store';
import type { LaneKey } from '../../api/tasks';
import { type Lane, locate } from './arrange';
import type { CardActions } from './Card';
import { followPress } from './pointerDrag';
import { effectOf, refusalOf } from './statuses';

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
  carried: { id: string; over: LaneKey | null; byKeys: boolean } | null;
  folded: LaneKey[];
  /** What became of the last card that was carried. */
  said: string;
}

/** What the board holds now. */
interface Surroundings {
  lanes: Lane[];
  projects: Project[];
  lacking?: string;
  onOpen?: (id: string) => void;
  onMove?: (task: TaskCard, to: LaneKey) => void;
}

/** Going from card to card, and carrying one to another column, by pointer or by keys. */
export class Handling extends Store<HandlingState> implements CardActions {
  around: Surroundings = { lanes: [], projects: [] };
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

  move(task: TaskCard, to: LaneKey): void {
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
    // The browser does not scroll sideways to a card of which a sliver shows.
    this.reveal(id);
  }

  reveal(id: string): void {
    this.elements.get(id)?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  revealColumn(lane: LaneKey): void {
    const column = this.columns?.querySelector(`[data-column="${lane}"]`);
    column?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  toggle(lane: LaneKey): void {
    const { folded } = this.get();
    this.update({
      folded: folded.includes(lane) ? folded.filter(each => each !== lane) : [...folded, lane]
    });
  }

  /** Why the task cannot go there, or null if it can. */
  refusal(task: TaskCard, to: LaneKey): string | null {
    return this.around.lacking ?? refusalOf(task, to, this.projectOf(task));
  }

  effect(task: TaskCard, to: LaneKey): string {
    return effectOf(task, to, this.projectOf(task));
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
      drop: lane => this.drop(lane)
    });
  };

  readonly onKeyDown = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const id = (target as HTMLElement).dataset.task;
    const place = id ? locate(this.around.lanes, id) : null;
    const { carried } = this.get();
    if (!place) {
      const first = this.unfolded()[0]?.tasks[0];
      if (target !== this.columns || !key.startsWith('Arrow') || !first) return;
      this.focus(first.id);
    } else if (carried?.byKeys) {
      if (!this.carry(key, carried)) return;
    } else if (key === 'Enter') {
      this.open(place.task.id);
    } else if (key === ' ') {
      const free = (target as HTMLElement).ariaBusy !== 'true';
      if (free) this.update({ carried: { id: place.task.id, over: place.lane.key, byKeys: true }, said: '' });
    } else if (!this.walk(key, place.lane.key, place.index)) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };

  private carry(key: string, carried: NonNullable<HandlingState['carried']>): boolean {
    const step = SIDEWAYS[key];
    if (step) {
      const { lanes } = this.around;
      const over = lanes[lanes.findIndex(each => each.key === carried.over) + step]?.key;
      if (over) this.update({ carried: { ...carried, over } });
      if (over) this.revealColumn(over);
    } else if ([' ', 'Enter', 'Escape'].includes(key)) {
      this.drop(key === 'Escape' ? null : carried.over);
    } else {
      return key in DOWNWARDS;
    }
    return true;
  }

  private walk(key: string, lane: LaneKey, index: number): boolean {
    const [sideways = 0, downwards = 0] = [SIDEWAYS[key], DOWNWARDS[key]];
    if (!sideways && !downwards) return false;
    const lanes = this.unfolded();
    const tasks = lanes[lanes.findIndex(each => each.key === lane) + sideways]?.tasks ?? [];
    const next = tasks[Math.max(0, Math.min(index + downwards, tasks.length - 1))];
    if (next) this.focus(next.id);
    return true;
  }

  private drop(to: LaneKey | null): void {
    const { carried } = this.get();
    const place = carried && locate(this.around.lanes, carried.id);
    if (!place || !to || to === place.lane.key) {
      this.update({ carried: null });
      return;
    }
    const refusal = this.refusal(place.task, to);
    const said = refusal ? `“${place.task.title}” stays in ${place.lane.label}. ${refusal}` : '';
    this.update({ carried: null, said });
    if (!refusal) this.move(place.task, to);
  }

  /** What is said while a card is over a column. */
  prospect(task: TaskCard, over: LaneKey | null): string {
    const lane = this.around.lanes.find(each => each.key === over);
    if (!lane || lane.tasks.includes(task)) return `Carrying “${task.title}”.`;
    return `${lane.label}: ${this.refusal(task, lane.key) ?? `${this.effect(task, lane.key)}.`}`;
  }

  private projectOf(task: TaskCard): Project | undefined {
    return this.around.projects.find(each => each.name === task.project);
  }

  /** Those that have cards in view. */
  private unfolded(): Lane[] {
    const { folded } = this.get();
    return this.around.lanes.filter(each => each.tasks.length && !folded.includes(each.key));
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
