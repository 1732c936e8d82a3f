import type { Attachment, Limits } from '../api/generated';
import type { GraphLibrary } from './common/graph/library';
import type { PageName, PageTarget } from './page';

export interface Confirmation {
  title: string;
  body: string;
  /** The label of the button that goes ahead. */
  action: string;
}

export interface NameQuestion extends Confirmation {
  initial: string;
  /** The name that the agent has now, which is not a conflict. */
  current?: string;
  /** If it fails, the user is asked again. */
  apply: (name: string) => Promise<void>;
}

export interface BudgetsTarget {
  /** The page also offers this mission's own budget. */
  missionId?: string;
  /** The field that gets the keyboard. */
  limit?: keyof Limits;
}

/** What the page around the views offers. Outside JupyterLab, the optional parts are absent. */
export interface Host {
  confirm(confirmation: Confirmation): Promise<boolean>;
  reportError(message: string): void;
  /** A toast, with one thing to do about it. */
  notify?(message: string, action: { label: string; run: () => unknown }): void;
  inform?(title: string, points: string[]): Promise<unknown>;
  askName(question: NameQuestion): Promise<void>;
  copy(text: string): Promise<void> | void;
  graphLibrary(): Promise<GraphLibrary>;
  highlight?(code: string, language: string, into: HTMLElement): Promise<void>;
  typeset?(element: HTMLElement): void;
  /** An absolute path. */
  currentFolder?(): string;
  openFile?(absolutePath: string): void;
  /** Saves a notebook's text in the current folder, and opens it. */
  viewNotebook?(name: string, text: string): Promise<void>;
  openChat?(target: { agent: string; missionId: string | null }): Promise<unknown>;
  /** Takes over a drag, and docks the chat where it is dropped. */
  dragChat?(target: { agent: string; missionId: string | null }, at: PointerEvent): Promise<unknown>;
  openPage?(page: 'missions' | 'multichat' | 'tour'): Promise<unknown>;
  showPage?(page: PageName, target?: PageTarget): Promise<unknown>;
  editAgent?(agent: string, tab?: string): Promise<unknown>;
  openBudgets?(at?: BudgetsTarget): Promise<unknown>;
  notebook?: NotebookAccess;
}

/** Acts on the notebook that the user worked in last. Each method throws when there is none. */
export interface NotebookAccess {
  insertCell(code: string): void;
  replaceCell(code: string): void;
  activeCell(): Attachment[];
}
