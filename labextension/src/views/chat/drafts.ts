import { useState } from 'react';

import type { Attachment, Mission } from '../../api/generated';

export interface Draft {
  text: string;
  attachments: Attachment[];
}

export const NO_DRAFT: Draft = { text: '', attachments: [] };

/** A page has about five million characters of storage, which the texts need first. */
const STORED_ATTACHMENT_CHARACTERS = 1_000_000;

const drafts = new Map<string, Draft>();
const queuedByMission = new Map<string, Map<number, Draft>>();

/** It also outlives a reload, but for large attachments. */
export function saveDraft(key: string, draft: Draft): void {
  const attachmentsChanged = drafts.get(key)?.attachments !== draft.attachments;
  drafts.set(key, draft);
  store(`timon-draft:${key}`, draft.text);
  if (attachmentsChanged) {
    const json = draft.attachments.length ? JSON.stringify(draft.attachments) : '';
    store(`timon-attachments:${key}`, json.length <= STORED_ATTACHMENT_CHARACTERS ? json : '');
  }
}

export function loadDraft(key: string): Draft {
  try {
    const draft = drafts.get(key) ?? {
      text: sessionStorage.getItem(`timon-draft:${key}`) ?? '',
      attachments: JSON.parse(sessionStorage.getItem(`timon-attachments:${key}`) ?? '[]') as Attachment[]
    };
    drafts.set(key, draft);
    return draft;
  } catch {
    return NO_DRAFT;
  }
}

export function joinDrafts(first: Draft, second: Draft): Draft {
  return {
    text: [first.text, second.text].filter(Boolean).join('\n\n'),
    attachments: [...first.attachments, ...second.attachments]
  };
}

/** What the user added while the message was on its way. */
export function withoutSent(draft: Draft, sent: Draft): Draft {
  return {
    text: draft.text.startsWith(sent.text) ? draft.text.slice(sent.text.length) : draft.text,
    attachments: draft.attachments.filter(attachment => !sent.attachments.includes(attachment))
  };
}

/** Keeps a queued message with its attachments, which the daemon gives back only as text and paths. */
export function rememberIfQueued(accepted: Mission, { text, attachments }: Draft): void {
  const known = [
    ...(queuedByMission.get(accepted.id) ?? []),
    [accepted.turn, { text, attachments }] as const
  ];
  const stillQueued = known.filter(([turn]) => accepted.queued.some(message => message.turn === turn));
  queuedByMission.set(accepted.id, new Map(stillQueued));
}

/** Gives each message once, and only one that this page queued. */
export function takeQueued(missionId: string, turn: number): Draft | undefined {
  const queued = queuedByMission.get(missionId);
  const draft = queued?.get(turn);
  queued?.delete(turn);
  return draft;
}

function store(name: string, value: string): void {
  try {
    sessionStorage.removeItem(name);
    if (value) sessionStorage.setItem(name, value);
  } catch {
    // Storage is full or switched off; the copy in memory remains.
  }
}

/** A text that outlives its view, and a reload. */
export function useKeptText(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => loadDraft(key).text);
  const edit = (typed: string) => {
    saveDraft(key, { text: typed, attachments: [] });
    setText(typed);
  };
  return [text, edit];
}
