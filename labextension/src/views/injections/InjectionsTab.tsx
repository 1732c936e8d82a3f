import type { TabProps } from '../agents/tab';

export function InjectionsTab({ settings }: TabProps) {
  return <div>{settings.backend}</div>;
}
