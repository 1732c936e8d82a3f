import { Token } from '@lumino/coreutils';
import type { Widget } from '@lumino/widgets';

import type { ChatSession, ChatTarget } from '../views/chat/session';
import type { MultichatSession } from '../views/multichat/session';
import type { Navigator } from '../views/panel/navigator';
import type { Services } from '../views/services';

export const IServices = new Token<Services>(
  'timon-lab:IServices',
  "The daemon's client, and what Lab offers the views."
);

export interface SidePanel {
  widget: Widget;
  navigator: Navigator;
  reveal(): void;
  /** Moves its chat to a tab. */
  dock(session: ChatSession): Promise<void>;
}

export const ISidePanel = new Token<SidePanel>('timon-lab:ISidePanel', "Timon's side panel.");

export interface ChatTabs {
  /** The chat in the main area's current tab, if it holds one. */
  current(): ChatSession | null;
  /** Moves that chat to the side panel. */
  undock(): Promise<void>;
  /** Those that are on screen. */
  visible(): ChatSession[];
  /** Brings this conversation's tab to the front, if it has one. */
  reveal(target: ChatTarget): boolean;
  /** Takes over a drag, and docks the chat where it is dropped. */
  drag(target: ChatTarget, at: PointerEvent): Promise<void>;
}

export const IChatTabs = new Token<ChatTabs>('timon-lab:IChatTabs', 'The chats docked in the main area.');

export interface MultichatTabs {
  /** The Multichat in the main area's current tab, if it holds one. */
  current(): MultichatSession | null;
}

export const IMultichatTabs = new Token<MultichatTabs>('timon-lab:IMultichatTabs', 'The Multichat tabs.');

export const SHOW_MISSIONS = 'timon:show-missions';
export const SHOW_BUDGETS = 'timon:show-budgets';
export const OPEN_TOUR = 'timon:open-tour';
export const OPEN_MULTICHAT = 'timon:open-multichat';
export const OPEN_TAB = 'timon:open-chat-tab';
export const OPEN_EDITOR = 'timon:open-agent-editor';
export const CATEGORY = 'Timon';
/** Lab ranks its Console section 20, and Other 100. */
export const IN_LAUNCHER = { category: CATEGORY, categoryRank: 40 };
