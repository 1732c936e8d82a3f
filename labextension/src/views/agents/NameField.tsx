import { useCallback } from 'react';

import { LinkButton } from '../common/buttons';
import { TextField } from '../common/Field';
import { useLoaded } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';

const PAUSE_MS = 200;

interface NameFieldProps {
  name: string;
  onChange: (name: string) => void;
  /** The name that the agent has now, which is not a conflict. */
  current?: string;
  autoFocus?: boolean;
}

export function NameField({ name, onChange, current, autoFocus }: NameFieldProps) {
  const { client } = useServices();
  const check = useCallback(() => client.call('agent.check_name', { name }), [client, name]);
  const { problem, suggestion } = useLoaded(name && name !== current ? check : null, PAUSE_MS).value ?? {};
  const hint = problem ? (
    <Problem message={problem}>
      {suggestion && <LinkButton onClick={() => onChange(suggestion)}>Use {suggestion}</LinkButton>}
    </Problem>
  ) : name === current ? undefined : (
    'Lowercase letters, digits, dots, dashes and underscores.'
  );
  return (
    <TextField
      label="Name"
      value={name}
      onChange={onChange}
      placeholder="analyst"
      hint={hint}
      code
      autoFocus={autoFocus}
    />
  );
}
