import type { TabProps } from '../agents/tab';

export function ServersTab({ settings }: TabProps) {
  return <div>{settings.backend}</div>;
}
