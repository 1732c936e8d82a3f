import type { TabProps } from '../agents/tab';

export function SkillsTab({ settings }: TabProps) {
  return <div>{settings.backend}</div>;
}
