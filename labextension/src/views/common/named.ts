/** In any letter case. */
export function named<T extends { name: string }>(all: T[], name: string | null): T | undefined {
  return all.find(each => each.name.toLowerCase() === name?.toLowerCase());
}
