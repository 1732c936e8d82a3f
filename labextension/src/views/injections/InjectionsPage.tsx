import type { PageProps } from '../page';

export function InjectionsPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
