import { useCallback, useState } from 'react';

import type { Doc } from '../../api/generated';

/**
 * A doc's text as it was last read or saved. Showing the old text between a save and the next read
 * would move the cursor of someone who types on.
 */
export function useDocText(read: Doc | undefined): [string | undefined, (saved: string) => void] {
  const [known, setKnown] = useState({ read, text: read?.text });
  if (read && read !== known.read) setKnown({ read, text: read.text });
  return [known.text, useCallback((text: string) => setKnown(last => ({ ...last, text })), [])];
}
