import { type ReactNode, useId } from 'react';

import { useReadOnly } from './readOnly';
import { Problem, Prose } from './states';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  /** Why its value was refused. */
  error?: string;
  children: (control: { id: string; 'aria-describedby': string; 'aria-invalid'?: true }) => ReactNode;
}

export function Field({ label, hint, error, children }: FieldProps) {
  const id = useId();
  return (
    <div className="timon-field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': `${id}-hint`, 'aria-invalid': error ? true : undefined })}
      <div id={`${id}-hint`} className="timon-hint">
        <Problem message={error} />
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
  error?: string;
  placeholder?: string;
  /** Makes it a text area. */
  rows?: number;
  /** For names, paths and commands. */
  code?: boolean;
  /** The name by which a command finds it. */
  'data-control'?: string;
  autoFocus?: boolean;
  disabled?: boolean;
}

export function TextField({ label, hint, error, onChange, code = false, ...props }: TextFieldProps) {
  const Control = props.rows ? 'textarea' : 'input';
  const disabled = Boolean(useReadOnly()) || props.disabled;
  return (
    <Field label={label} hint={hint} error={error}>
      {control => (
        <Control
          {...control}
          {...props}
          disabled={disabled}
          data-code={code}
          spellCheck={!code}
          autoComplete="off"
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

type NumberFieldProps = Pick<TextFieldProps, 'label' | 'value' | 'onChange' | 'hint' | 'placeholder'> & {
  min: number;
  max: number;
};

/** For a whole number. Its value is the text typed, which may be empty. */
export function NumberField({ label, hint, onChange, ...props }: NumberFieldProps) {
  const disabled = Boolean(useReadOnly());
  return (
    <Field label={label} hint={hint}>
      {control => (
        <input
          {...control}
          {...props}
          disabled={disabled}
          type="number"
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

interface SelectFieldProps<Value extends string> {
  label: string;
  value: Value;
  options: { value: Value; label: string; disabled?: boolean }[];
  onChange: (value: Value) => void;
  error?: string;
  autoFocus?: boolean;
  hint?: ReactNode;
  disabled?: boolean;
}

export function SelectField<Value extends string>(props: SelectFieldProps<Value>) {
  const { value, options } = props;
  const disabled = Boolean(useReadOnly()) || props.disabled;
  // A saved value stays selected even when it is no longer on offer.
  const shown: typeof options = options.some(option => option.value === value)
    ? options
    : [...options, { value, label: value }];
  return (
    <Field label={props.label} hint={props.hint} error={props.error}>
      {control => (
        <select
          {...control}
          autoFocus={props.autoFocus}
          disabled={disabled}
          value={value}
          onChange={event => props.onChange(event.target.value as Value)}
        >
          {shown.map(option => (
            <option key={option.value} value={option.value} disabled={option.disabled}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function CheckField(props: { label: string; value: boolean; onChange: (value: boolean) => void }) {
  const disabled = Boolean(useReadOnly());
  return (
    <label className="timon-check">
      <input
        type="checkbox"
        disabled={disabled}
        checked={props.value}
        onChange={event => props.onChange(event.target.checked)}
      />
      {props.label}
    </label>
  );
}
