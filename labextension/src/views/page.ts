export type PageName =
  | 'board'
  | 'graph'
  | 'routines'
  | 'triggers'
  | 'skills'
  | 'injections'
  | 'skill-reads'
  | 'servers'
  | 'memory'
  | 'inbox'
  | 'notifications'
  | 'pipelines'
  | 'workflows'
  | 'vault'
  | 'roles'
  | 'accounts'
  | 'policy'
  | 'plugins'
  | 'trash';

/** What a page shows, such as `{ skill: 'style' }`. It is kept across a reload. */
export type PageTarget = Partial<Record<string, string>>;

export interface PageProps {
  target: PageTarget;
  /** Replaces the target, unless the user keeps unsaved changes. `staying` says that no form closes. */
  onTarget: (target: PageTarget, staying?: 'staying') => void;
}
