import type { PageProps } from '../page';

export function VaultPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
