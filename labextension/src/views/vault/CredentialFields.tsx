import type { Backend, Secret } from '../../api/generated';
import { SelectField, TextField } from '../common/Field';
import { ValueField } from './ValueField';

export interface CredentialDraft {
  source: 'usual' | 'new' | 'secret' | 'folder';
  key: string;
  secret: string;
  folder: string;
  variable: string;
}

interface CredentialFieldsProps {
  backend?: Backend;
  secrets: Secret[];
  draft: CredentialDraft;
  change: (part: Partial<CredentialDraft>) => void;
}

export function CredentialFields({ backend, secrets, draft, change }: CredentialFieldsProps) {
  const names = [...new Set(secrets.map(each => each.name))];
  const isGateway = backend && !backend.builtin && !backend.command;
  return (
    <>
      <SelectField<CredentialDraft['source']>
        label="Signs in with"
        options={[
          { value: 'usual', label: isGateway ? 'What the gateway was added with' : 'Your usual sign-in' },
          { value: 'new', label: 'A new key' },
          { value: 'secret', label: 'A key from the vault', disabled: names.length === 0 },
          { value: 'folder', label: 'An account in a folder of its own', disabled: isGateway }
        ]}
        value={draft.source}
        onChange={source => change({ source, key: '' })}
      />
      {draft.source === 'new' && (
        <ValueField
          label="Key"
          hint="It goes into the vault, and only to this profile’s missions."
          value={draft.key}
          onChange={key => change({ key })}
        />
      )}
      {draft.source === 'secret' && (
        <SelectField
          label="Secret"
          options={['', ...names].map(each => ({ value: each, label: each || 'Choose…' }))}
          hint={
            secrets.some(each => each.name === draft.secret && each.variable) &&
            'Other missions in its scope get it too, as a variable.'
          }
          value={draft.secret}
          onChange={secret => change({ secret })}
        />
      )}
      {draft.source === 'folder' && (
        <TextField
          label="Configuration folder"
          code
          placeholder={`~/.${backend?.name ?? 'cli'}-work`}
          hint="It is made if it is missing. Once saved, this page shows how to sign in there."
          value={draft.folder}
          onChange={folder => change({ folder })}
        />
      )}
      {draft.source !== 'usual' && Boolean(backend?.command ?? draft.variable) && (
        <TextField
          label="Variable"
          code
          hint={`The environment variable in which ${backend?.title} takes it.`}
          value={draft.variable}
          onChange={variable => change({ variable })}
        />
      )}
    </>
  );
}
