import { useState } from 'react';

import type { Backend, Profile } from '../../api/generated';
import { NumberField, SelectField } from '../common/Field';
import { titleBesideBadge } from '../common/Header';
import { backendOption } from '../policy/choices';
import { useCatalogue } from '../services';
import { useModels } from './ModelFields';
import { type Settings, USUAL_LARGE_KB } from './settings';
import type { TabProps } from './tab';

const MOST_KB = 400;
const MEANINGS: Record<Settings['large_reads'], string> = {
  off: 'A cheaper model can read a big file and answer the agent’s question, so the file stays out of its context.',
  suggest: 'The agent is told to ask a cheaper model about a big file. It can still read the file itself.',
  enforce: 'The agent’s reading tool refuses a large read. It asks a cheaper model, or reads fewer lines.'
};

function meaningOn(backend: Backend | undefined, mode: Settings['large_reads']): string {
  if (backend && !backend.capabilities.tools) return `${backend.title} has no tools, so it reads no files.`;
  if (backend && mode === 'enforce' && !backend.capabilities.limits_reads) {
    return `Timon cannot refuse a read on ${backend.title}, so the reader is only suggested.`;
  }
  return MEANINGS[mode];
}

export function LargeReadsFields({ settings, change, profiles }: TabProps & { profiles: Profile[] }) {
  const backend = useCatalogue().backends.find(each => each.name === settings.backend);
  const { tools = true, limits_reads: enforceable = true } = backend?.capabilities ?? {};
  return (
    <>
      <SelectField
        label="Large reads"
        value={settings.large_reads}
        options={[
          { value: 'off', label: 'Off' },
          { value: 'suggest', label: 'Suggest a reader', disabled: !tools },
          {
            value: 'enforce',
            label: `Enforce a reader${enforceable ? '' : ' (not on this backend)'}`,
            disabled: !enforceable
          }
        ]}
        hint={meaningOn(backend, settings.large_reads)}
        onChange={large_reads => change({ large_reads })}
      />
      {settings.large_reads !== 'off' && (
        <>
          <Reader settings={settings} change={change} profiles={profiles} />
          <Size value={settings.large_read_kb} onChange={large_read_kb => change({ large_read_kb })} />
        </>
      )}
    </>
  );
}

function Reader({ settings, change, profiles }: TabProps & { profiles: Profile[] }) {
  const { backends } = useCatalogue();
  const { reader_backend: chosen, reader_model: model } = settings;
  const backend = backends.find(each => each.name === (chosen || settings.backend));
  const { value: models = [], error } = useModels(backend);
  const profile = profiles.find(each => each.default && each.backend === chosen);
  const key = profile ? `its default profile, ${profile.name}` : 'its usual sign-in';
  return (
    <>
      <SelectField
        label="Reader runs on"
        value={chosen}
        options={[
          { value: '', label: 'The same as the agent' },
          ...backends
            .filter(each => each.capabilities.has_model)
            .map(each =>
              backendOption(each, titleBesideBadge(each) + (each.installed ? '' : ' (not installed)'))
            )
        ]}
        error={chosen && backend && !backend.installed ? (backend.fix ?? undefined) : undefined}
        hint={chosen ? `The files that it reads go to ${backend?.title ?? chosen}, with ${key}.` : undefined}
        onChange={reader_backend => change({ reader_backend, reader_model: '' })}
      />
      <SelectField
        label="Reads with"
        value={model}
        options={[
          { value: '', label: chosen ? 'The default model' : 'The agent’s own model' },
          ...models.map(each => ({ value: each.id, label: each.title }))
        ]}
        hint={error ?? (model ? undefined : 'Choose a cheaper model than the agent’s to save money too.')}
        onChange={reader_model => change({ reader_model })}
      />
    </>
  );
}

function Size({ value, onChange }: { value: number; onChange: (kb: number) => void }) {
  const fitted = (text: string) => Math.min(Math.max(Math.round(Number(text || USUAL_LARGE_KB)), 1), MOST_KB);
  const [typed, setTyped] = useState(String(value));
  return (
    <NumberField
      label="Large from (KB)"
      min={1}
      max={MOST_KB}
      placeholder={String(USUAL_LARGE_KB)}
      hint={`A file over ${value} KB, about ${(value * 250).toLocaleString()} tokens, is large. The reader takes ${MOST_KB} KB at once.`}
      value={fitted(typed) === value ? typed : String(value)}
      onChange={text => {
        setTyped(text);
        onChange(fitted(text));
      }}
    />
  );
}
