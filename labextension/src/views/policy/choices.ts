import type { Agent, Backend, Policy } from '../../api/generated';
import { MODES } from '../agents/modes';

type Mode = Agent['permission_mode'];

const LOWEST_FIRST = Object.keys(MODES) as Mode[];
export const RULED_OUT = ' (not allowed by the operator)';

export function cappedMode(mode: Mode, policy: Policy | undefined): Mode {
  const highest = policy?.highest_permission_mode ?? 'bypass';
  return LOWEST_FIRST.indexOf(mode) > LOWEST_FIRST.indexOf(highest) ? highest : mode;
}

export function modeOptions(policy: Policy | undefined) {
  return LOWEST_FIRST.map(value => {
    const disabled = cappedMode(value, policy) !== value;
    return { value, label: MODES[value].label + (disabled ? RULED_OUT : ''), disabled };
  });
}

export function backendOption({ name, title, forbidden }: Backend, label: string) {
  return { value: name, label: forbidden ? title + RULED_OUT : label, disabled: Boolean(forbidden) };
}

/** For the fields that approve things beforehand. */
export function preapprovalLimit(policy: Policy | undefined): string | undefined {
  if (!policy || policy.highest_permission_mode === 'bypass') return undefined;
  const mode = policy.highest_permission_mode;
  return `The operator’s highest mode is \`${mode}\`. What that would ask about still asks, unless the policy lets it be approved beforehand.`;
}

export function requiredLauncher(policy: Policy | undefined): string | undefined {
  return policy?.launchers.find(launcher => launcher.required)?.name;
}
