import type { PageProps } from '../page';

export function ServersPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
