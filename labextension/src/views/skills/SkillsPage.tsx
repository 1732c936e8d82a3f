import type { PageProps } from '../page';

export function SkillsPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
