export const TABS = [
  'Identity',
  'Orchestration',
  'LLM',
  'Workspace',
  'Permissions',
  'Skills',
  'MCP',
  'Stages',
  'Prompts',
  'Injections',
  'History'
] as const;

export type EditorTab = (typeof TABS)[number];

/** A command or a saved layout may spell it otherwise, or name none. */
export function tabNamed(name: string | undefined): EditorTab {
  return TABS.find(tab => tab.toLowerCase() === name?.toLowerCase()) ?? 'Identity';
}
