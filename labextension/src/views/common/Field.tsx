import { type ReactNode, useId } from 'react';

import { Prose } from './states';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  children: (control: { id: string; 'aria-describedby': string }) => ReactNode;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="timon-field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-hint` })}
      <div id={`${id}-hint`} className="timon-hint">
        {typeof hint === 'string' ? <Prose text={hint} /> : hint}
      </div>
    </div>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: ReactNode;
  placeholder?: string;
  /** Makes it a text area. */
  rows?: number;
  /** For names, paths and commands. */
  code?: boolean;
  autoFocus?: boolean;
}

export function TextField({ label, hint, onChange, code = false, ...props }: TextFieldProps) {
  const Control = props.rows ? 'textarea' : 'input';
  return (
    <Field label={label} hint={hint}>
      {control => (
        <Control
          {...control}
          {...props}
          data-code={code}
          spellCheck={!code}
          autoComplete="off"
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface SelectFieldProps<Value extends string> {
  label: string;
  value: Value;
  options: { value: Value; label: string }[];
  onChange: (value: Value) => void;
  hint?: ReactNode;
}

export function SelectField<Value extends string>(props: SelectFieldProps<Value>) {
  const { value, options } = props;
  // A saved value stays selected even when it is no longer on offer.
  const shown = options.some(option => option.value === value)
    ? options
    : [...options, { value, label: value }];
  return (
    <Field label={props.label} hint={props.hint}>
      {control => (
        <select {...control} value={value} onChange={event => props.onChange(event.target.value as Value)}>
          {shown.map(option => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField(props: { label: string; value: boolean; onChange: (value: boolean) => void }) {
  return (
    <label className="timon-check">
      <input type="checkbox" checked={props.value} onChange={event => props.onChange(event.target.checked)} />
      {props.label}
    </label>
  );
}
