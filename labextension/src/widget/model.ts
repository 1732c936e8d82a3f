import type { ReactNode } from 'react';

import type { Filters } from '../views/missions/session';

/** Those of all widgets. Each has `view`, and the ones that its view reads. */
export interface Traits extends Filters {
  view:
    | 'chat'
    | 'turn'
    | 'missions'
    | 'multichat'
    | 'injections'
    | 'skill-reads'
    | 'board'
    | 'graph'
    | 'routines'
    | 'triggers'
    | 'pipelines'
    | 'workflows'
    | 'working';
  compare_with: string;
  stage: string;
  item: string;
  mode: string;
  skill: string;
  task: string;
  mission_id: string;
  turn: number;
  agents: string[];
  mission_ids: Record<string, string>;
}

/** The part of anywidget's model that is used here. */
export interface WidgetModel {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set<Name extends keyof Traits>(name: Name, value: Traits[Name]): void;
  save_changes(): void;
  on(event: string, listener: () => void): void;
  off(event: string, listener: () => void): void;
}

export interface Mounted {
  view: ReactNode;
  dispose(): void;
}

/** Keeps some traits and a session the same, whichever of them changes. Returns what ends that. */
export function bind<Name extends keyof Traits>(
  model: WidgetModel,
  session: { subscribe(listener: () => void): () => void },
  read: () => Pick<Traits, Name>,
  write: (traits: Pick<Traits, Name>) => void
): () => void {
  const names = Object.keys(read()) as Name[];
  // Setting one trait tells of it at once, while the others still have their old values.
  let copying = false;
  const once = (copy: () => void) => () => {
    if (copying) return;
    copying = true;
    try {
      copy();
    } finally {
      copying = false;
    }
  };
  const fromModel = once(() =>
    write(Object.fromEntries(names.map(name => [name, model.get(name)])) as Pick<Traits, Name>)
  );
  const toModel = once(() => {
    const values = read();
    const changed = names.filter(name => JSON.stringify(values[name]) !== JSON.stringify(model.get(name)));
    for (const name of changed) model.set(name, values[name]);
    if (changed.length) model.save_changes();
  });
  fromModel();
  const unsubscribe = session.subscribe(toModel);
  for (const name of names) model.on(`change:${name}`, fromModel);
  return () => {
    unsubscribe();
    for (const name of names) model.off(`change:${name}`, fromModel);
  };
}
