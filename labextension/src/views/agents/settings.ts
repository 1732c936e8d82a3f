import type { Agent } from '../../api/generated';

export const USUAL_LARGE_KB = 40;

/** An agent as its form holds it: an empty string for what is unset, and one tool rule per line. */
export interface Settings {
  description: string;
  cwd: string;
  backend: string;
  model: string;
  thinking: string;
  profile: string;
  fallback_profile: string;
  large_reads: Agent['large_reads'];
  large_read_kb: number;
  reader_backend: string;
  reader_model: string;
  skill_delivery: Agent['skill_delivery'];
  permission_mode: Agent['permission_mode'];
  launcher: string;
  allowed_tools: string;
  denied_tools: string;
  prompt: string;
  role: string;
  project: string;
  reports_to: string;
  memory_scope: Agent['memory_scope'];
  temporary: boolean;
  needs_repository: boolean;
  /** One per line. With none, it is valid for all. */
  stages: string;
  concurrent_tasks: number;
  global_instructions: boolean;
}

export function blankSettings(cwd: string, backend: string): Settings {
  return {
    description: '',
    cwd,
    backend,
    model: '',
    thinking: '',
    profile: '',
    fallback_profile: '',
    large_reads: 'off',
    large_read_kb: USUAL_LARGE_KB,
    reader_backend: '',
    reader_model: '',
    skill_delivery: 'auto',
    permission_mode: 'ask',
    launcher: '',
    allowed_tools: '',
    denied_tools: '',
    prompt: '',
    role: '',
    project: '',
    reports_to: '',
    memory_scope: 'agent',
    temporary: false,
    needs_repository: false,
    stages: '',
    concurrent_tasks: 0,
    global_instructions: true
  };
}

export function settingsOf(agent: Agent, prompt: string): Settings {
  return {
    description: agent.description,
    cwd: agent.cwd,
    backend: agent.backend,
    model: agent.model ?? '',
    thinking: agent.thinking ?? '',
    profile: agent.profile ?? '',
    fallback_profile: agent.fallback_profile ?? '',
    large_reads: agent.large_reads,
    large_read_kb: agent.large_read_kb,
    reader_backend: agent.reader_backend ?? '',
    reader_model: agent.reader_model ?? '',
    skill_delivery: agent.skill_delivery,
    permission_mode: agent.permission_mode,
    launcher: agent.launcher ?? '',
    allowed_tools: agent.allowed_tools.join('\n'),
    denied_tools: agent.denied_tools.join('\n'),
    prompt,
    role: agent.role ?? '',
    project: agent.project ?? '',
    reports_to: agent.reports_to ?? '',
    memory_scope: agent.memory_scope,
    temporary: agent.temporary,
    needs_repository: agent.needs_repository,
    stages: agent.stages.join('\n'),
    concurrent_tasks: agent.concurrent_tasks,
    global_instructions: agent.global_instructions
  };
}

export function rulesIn(text: string): string[] {
  return text
    .split('\n')
    .map(line => line.trim())
    .filter(Boolean);
}

export function asArguments<
  Form extends Partial<Pick<Settings, 'allowed_tools' | 'denied_tools' | 'stages'>>
>(form: Form) {
  const { allowed_tools, denied_tools, stages, ...rest } = form;
  const rules = (text: string | undefined) => (text === undefined ? undefined : rulesIn(text));
  return {
    ...rest,
    allowed_tools: rules(allowed_tools),
    denied_tools: rules(denied_tools),
    stages: rules(stages)
  };
}
