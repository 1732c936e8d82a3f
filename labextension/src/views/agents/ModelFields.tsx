import { useCallback, useEffect, useState } from 'react';

import type { Backend, Model, Profile, Thinking } from '../../api/generated';
import type { ModelChoice } from '../chat/session';
import { LinkButton } from '../common/buttons';
import { Field, SelectField } from '../common/Field';
import { capitalised } from '../common/format';
import { type Loaded, useLoaded } from '../common/hooks';
import { useReadOnly } from '../common/readOnly';
import { useServices } from '../services';

export function useModels(backend: Backend | undefined): Loaded<Model[]> {
  const { catalogue } = useServices();
  const name = backend?.name ?? '';
  const load = useCallback(() => catalogue.modelsOf(name), [catalogue, name]);
  return useLoaded(backend?.installed && !backend.forbidden ? load : null);
}

export function findModel(models: Model[] | undefined, id: string): Model | undefined {
  return models?.find(model => (id ? model.id === id : model.default));
}

interface ModelFieldsProps {
  backend: Backend;
  choice: ModelChoice;
  /** The profile that fills what is left blank. */
  inherited?: Profile;
  onChange: (choice: ModelChoice) => void;
}

/** The model, and the thinking control that fits it. */
export function ModelFields({ backend, choice, inherited, onChange }: ModelFieldsProps) {
  const { value: models, error } = useModels(backend);
  if (!backend.capabilities.has_model && !models?.length) return null;

  const usual = findModel(models, inherited?.model ?? '');
  const options = [
    { value: '', label: usual && !/^default/i.test(usual.title) ? `Default (${usual.title})` : 'Default' },
    ...(models ?? []).map(model => ({ value: model.id, label: model.title }))
  ];
  const chooseModel = (model: string) => {
    const keepsLevel = findModel(models, model)?.thinking.levels.includes(choice.thinking);
    onChange({ model, thinking: keepsLevel ? choice.thinking : '' });
  };
  const thinking = (choice.model ? findModel(models, choice.model) : usual)?.thinking;
  const asking =
    backend.installed && !backend.forbidden && !models
      ? `Asking ${backend.title} for its models…`
      : undefined;
  return (
    <>
      <SelectField
        label="Model"
        value={choice.model}
        options={options}
        onChange={chooseModel}
        hint={error ?? asking}
      />
      {thinking && thinking.control !== 'none' && (
        <ThinkingField
          thinking={thinking}
          value={choice.thinking}
          inherited={inherited?.thinking}
          onChange={level => onChange({ ...choice, thinking: level })}
        />
      )}
    </>
  );
}

interface ThinkingProps {
  thinking: Thinking;
  value: string;
  inherited?: string | null;
  onChange: (level: string) => void;
}

function ThinkingField({ thinking, value: saved, inherited, onChange }: ThinkingProps) {
  // In a chat the saved value comes back from the server, too late for a slider being dragged.
  const [value, setValue] = useState(saved);
  useEffect(() => setValue(saved), [saved]);
  const choose = (level: string) => {
    setValue(level);
    onChange(level);
  };
  const { control, levels } = thinking;
  const disabled = Boolean(useReadOnly());
  const hint = value ? (
    <>
      {control === 'levels' && `${capitalised(value)}. `}
      <LinkButton disabled={disabled} onClick={() => choose('')}>
        Use the default
      </LinkButton>
    </>
  ) : inherited ? (
    `${capitalised(inherited)}, from the profile.`
  ) : (
    "The model's default."
  );
  return (
    <Field label="Thinking" hint={hint}>
      {attributes =>
        control === 'levels' ? (
          <input
            {...attributes}
            type="range"
            disabled={disabled}
            data-unset={!value}
            max={levels.length - 1}
            value={value ? levels.indexOf(value) : Math.floor((levels.length - 1) / 2)}
            aria-valuetext={value || 'default'}
            onChange={event => choose(levels[event.target.valueAsNumber] ?? '')}
            onClick={event => choose(levels[event.currentTarget.valueAsNumber] ?? '')}
          />
        ) : (
          <div {...attributes} className="timon-segments" role="group" aria-label="Thinking">
            {levels.map(level => (
              <button
                key={level}
                type="button"
                disabled={disabled}
                aria-pressed={level === value}
                onClick={() => choose(level)}
              >
                {capitalised(level)}
              </button>
            ))}
          </div>
        )
      }
    </Field>
  );
}
