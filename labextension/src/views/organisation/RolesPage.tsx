import type { PageProps } from '../page';

export function RolesPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
