import type { Attachment } from '../../api/generated';

export interface Draft {
  text: string;
  attachments: Attachment[];
}

const drafts = new Map<string, Draft>();

/** The text also outlives a reload. Attachments are too large for that. */
export function saveDraft(key: string, draft: Draft): void {
  drafts.set(key, draft);
  try {
    if (draft.text) sessionStorage.setItem(`timon-draft:${key}`, draft.text);
    else sessionStorage.removeItem(`timon-draft:${key}`);
  } catch {
    // Storage is full or switched off; the copy in memory remains.
  }
}

export function loadDraft(key: string): Draft {
  try {
    return drafts.get(key) ?? { text: sessionStorage.getItem(`timon-draft:${key}`) ?? '', attachments: [] };
  } catch {
    return { text: '', attachments: [] };
  }
}
