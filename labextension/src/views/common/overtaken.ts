import { useState } from 'react';

export function overtakenWarning(subject = 'It'): string {
  return `${subject} was changed elsewhere while you edited it. Saving puts your text in its place.`;
}

/** Whether the saved text has changed since the edit of it began. `rebase` tells it of the form's own save. */
export function useOvertaken(saved: string, shown: string) {
  const [began, rebase] = useState(saved);
  if (began !== saved && shown === saved) rebase(saved);
  return { overtaken: began !== saved, rebase };
}
