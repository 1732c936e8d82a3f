import type { PageProps } from '../page';

export function SkillReadsPage({ target }: PageProps) {
  return <div className="timon-view">{JSON.stringify(target)}</div>;
}
