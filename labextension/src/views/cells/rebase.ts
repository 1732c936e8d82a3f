import { applyPatch, structuredPatch } from 'diff';

import type { Proposal } from '../../api/generated';

const PATIENCE_MS = 200;

export interface Rebased {
  old_source: string | null;
  new_source: string | null;
  /** What becomes of what the user has done to the cell since the agent read it. */
  edits: 'none' | 'kept' | 'replaced' | 'cell gone';
}

function merged(base: string, theirs: string, ours: string): string | null {
  for (const context of [2, 1, 0]) {
    const patch = structuredPatch('', '', `${base}\n`, `${theirs}\n`, '', '', {
      context,
      timeout: PATIENCE_MS
    });
    // With no line to hold on to, an insertion could land anywhere.
    if (!patch || (context === 0 && patch.hunks.some(hunk => hunk.oldLines === 0))) return null;
    const result = applyPatch(`${ours}\n`, patch);
    if (result !== false) return result.slice(0, -1);
  }
  return null;
}

/** The proposal as a change to the cell's present text, which is what a person sees and accepts. */
export function rebased({ old_source, new_source }: Proposal, present: string | null): Rebased {
  if (old_source === null || old_source === present) return { old_source, new_source, edits: 'none' };
  if (present === null) return { old_source, new_source, edits: 'cell gone' };
  const both = new_source === null ? null : merged(old_source, new_source, present);
  return { old_source: present, new_source: both ?? new_source, edits: both === null ? 'replaced' : 'kept' };
}
