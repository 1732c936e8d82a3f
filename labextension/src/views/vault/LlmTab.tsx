import type { TabProps } from '../agents/tab';

export function LlmTab({ settings }: TabProps) {
  return <div>{settings.backend}</div>;
}
