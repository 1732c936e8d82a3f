import { type FormEvent, useState } from 'react';

import type { WorkflowField } from '../../api/generated';
import { Button } from '../common/buttons';
import { SelectField, TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';

export type InputField = Pick<WorkflowField, 'name' | 'type'> & Partial<WorkflowField>;

const WORDS: Record<WorkflowField['type'], string> = {
  string: 'Text',
  number: 'A number',
  integer: 'A whole number',
  boolean: 'True or false',
  object: 'An object, as JSON',
  array: 'A list, as JSON',
  any: 'Text, or JSON'
};

export const asText = (value: unknown) =>
  typeof value === 'string' ? value : JSON.stringify(value, null, 2);

function valueOf({ type, choices, name }: InputField, text: string): unknown {
  if (choices?.length) return choices.find(each => asText(each) === text);
  // The daemon reads a number from text, and loses none of its digits.
  if (!['any', 'object', 'array'].includes(type)) return text;
  try {
    return JSON.parse(text);
  } catch {
    if (type === 'any') return text;
    throw new Error(`\`${name}\` is not valid JSON. Write it like {"key": "value"} or [1, 2].`);
  }
}

interface InputFormProps {
  fields: InputField[];
  /** What a run will do. */
  about: string;
  obstacle: string | undefined;
  run: (input: Record<string, unknown>) => Promise<unknown>;
}

/** Asks for a run's input. */
export function InputForm({ fields, about, obstacle, run }: InputFormProps) {
  const [typed, setTyped] = useState(new Map<string, string>());
  const task = useTask();
  const submit = (event: FormEvent) => {
    event.preventDefault();
    if (task.busy) return;
    task.run(async () => {
      const given = fields.flatMap(field => {
        const text = typed.get(field.name);
        return text ? [[field.name, valueOf(field, text)] as const] : [];
      });
      await run(Object.fromEntries(given));
    });
  };
  const control = (field: InputField) => {
    const { name, type, description, required = true } = field;
    const fallback = (field.default ?? null) === null ? '' : asText(field.default);
    const choices = field.choices?.length ? field.choices : type === 'boolean' ? [true, false] : null;
    const shared = {
      label: name,
      value: typed.get(name) ?? '',
      hint: `${WORDS[type]}${required ? '' : ', optional'}. ${description ?? ''}`,
      onChange: (text: string) => setTyped(last => new Map(last).set(name, text))
    };
    if (!choices) {
      const rows = type === 'number' || type === 'integer' ? undefined : 2;
      return <TextField key={name} {...shared} placeholder={fallback} rows={rows} />;
    }
    const options = choices.map(asText).map(value => ({ value, label: value }));
    const none = { value: '', label: fallback ? `Default (${fallback})` : 'Choose…' };
    return <SelectField key={name} {...shared} options={[none, ...options]} />;
  };
  return (
    <form className="timon-view timon-record" aria-label="Input" onSubmit={submit}>
      <div className="timon-body">
        <div className="timon-form">
          <p className="timon-muted">
            {obstacle ?? about} {!fields.length && !obstacle && 'It takes no input.'}
          </p>
          {fields.map(control)}
          <Problem message={task.error} />
          <div className="timon-actions">
            <Button type="submit" look="primary" disabled={Boolean(obstacle)}>
              Start the run
            </Button>
          </div>
        </div>
      </div>
    </form>
  );
}

/** Values by name, as text. */
export function Values({ label, values }: { label: string; values: Record<string, unknown> | null }) {
  const entries = Object.entries(values ?? {});
  if (!entries.length) return null;
  return (
    <section className="timon-flow-values" aria-label={label}>
      <h4>{label}</h4>
      <dl>
        {entries.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{asText(value)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
