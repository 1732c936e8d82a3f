import type { PageProps } from '../page';

export function MemoryPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
