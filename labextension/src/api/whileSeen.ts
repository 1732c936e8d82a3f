/**
 * Like `setTimeout`, but in a hidden tab it waits until the tab is seen again. It returns how to call it off.
 * For reads that repeat by themselves: JupyterHub's proxy takes each for activity.
 */
export function laterWhileSeen(read: () => void, delayMs: number): () => void {
  const attempt = () => {
    if (document.hidden) document.addEventListener('visibilitychange', attempt, { once: true });
    else read();
  };
  const timer = setTimeout(attempt, delayMs);
  return () => {
    clearTimeout(timer);
    document.removeEventListener('visibilitychange', attempt);
  };
}
