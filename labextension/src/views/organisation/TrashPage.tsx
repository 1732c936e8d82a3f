import type { PageProps } from '../page';

export function TrashPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
