import type { Mission } from '../../api/generated';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const UNKNOWN = 'unknown';

export function compactCount(count: number): string {
  return COMPACT.format(count);
}

export function exactCount(count: number | null): string {
  return count === null ? UNKNOWN : count.toLocaleString('en');
}

export function counted(count: number, noun: string): string {
  return `${exactCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function totalTokens(usage: Pick<Mission, 'input_tokens' | 'output_tokens'>): number | null {
  const { input_tokens: input, output_tokens: output } = usage;
  return input === null || output === null ? null : input + output;
}

export function dollars(amount: number | null): string {
  if (amount === null) return UNKNOWN;
  if (amount > 0 && amount < 0.001) return '<$0.001';
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;
}

export function duration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function age(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return DAY.format(new Date(time));
}

export function moment(time: string): string {
  return MOMENT.format(new Date(time));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The path from `folder`, or null if it lies outside. */
export function relativePath(path: string, folder: string): string | null {
  const prefix = folder.endsWith('/') ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : null;
}
