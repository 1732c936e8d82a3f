const inMemory = new Map<string, string>();

/** For all tabs of this browser, or only for this one where storage is switched off. */
export function remember(name: string, value: string): void {
  inMemory.set(name, value);
  try {
    localStorage.setItem(`timon-${name}`, value);
  } catch {
    // The copy in memory remains.
  }
}

export function recall(name: string): string | undefined {
  try {
    return localStorage.getItem(`timon-${name}`) ?? inMemory.get(name);
  } catch {
    return inMemory.get(name);
  }
}
