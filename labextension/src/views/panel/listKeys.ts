import type { KeyboardEvent } from 'react';

export const SEARCH = '.timon-agent-search > input';
const STOPS = `${SEARCH}, .timon-agent-name, .timon-agents .timon-list-item`;

function move(within: HTMLElement, from: HTMLElement, step: number): void {
  const stops = [...within.querySelectorAll<HTMLElement>(STOPS)];
  const here = from.closest('.timon-agent-head')?.querySelector<HTMLElement>('.timon-agent-name') ?? from;
  // From outside the list, it is entered as from the search box.
  const index = Math.max(0, stops.indexOf(here));
  stops.at((index + step) % stops.length)?.focus();
}

/** The keys of the agent list: `/` searches, the arrows move, and `N` makes an agent. */
export function handleListKey(event: KeyboardEvent<HTMLElement>, newAgent: () => void): void {
  const { currentTarget: list, key } = event;
  const target = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest('.timon-popover')) return;
  const typing = target.matches('input, textarea, select');
  const moves = !typing || target.matches(SEARCH);
  if (moves && key === 'ArrowDown') move(list, target, 1);
  else if (moves && key === 'ArrowUp') move(list, target, -1);
  else if (!typing && key === '/') list.querySelector<HTMLElement>(SEARCH)?.focus();
  else if (!typing && key.toLowerCase() === 'n') newAgent();
  else return;
  event.preventDefault();
}
