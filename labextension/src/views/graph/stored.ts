/** The folds and places, as the account's preferences hold them. */
import type { Point } from '../common/graph/layout';
import type { Branch, Folds } from './hierarchy';

export const FOLDS = 'graph.folds';
export const PLACES = 'graph.places';
const FARTHEST = 100_000;

/** Within a group's pole, if it has one. */
export type Places = Partial<Record<string, Point>>;

/** A place means nothing in another pole. */
export function placeKey(group: Branch): string {
  return `${group.parent_id ?? ''}/${group.id}`;
}

function entriesThat<T>(stored: unknown, fit: (value: unknown) => value is T): Record<string, T> {
  const entries: [string, unknown][] = Object.entries(stored ?? {});
  return Object.fromEntries(entries.filter((entry): entry is [string, T] => fit(entry[1])));
}

function isPoint(value: unknown): value is Point {
  const { x, y } = (value ?? {}) as Record<string, unknown>;
  return [x, y].every(each => typeof each === 'number' && Math.abs(each) < FARTHEST);
}

export const parseFolds = (stored: unknown): Folds =>
  entriesThat(stored, value => typeof value === 'boolean');
export const parsePlaces = (stored: unknown): Places => entriesThat(stored, isPoint);

/** Without what has been deleted, so that the preference does not grow for ever. */
export function pruned<T>(stored: Partial<Record<string, T>>, exists: (key: string) => boolean) {
  return Object.fromEntries(Object.entries(stored).filter(([key]) => exists(key)));
}
