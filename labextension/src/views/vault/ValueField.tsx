import { Field } from '../common/Field';

interface ValueFieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: string;
  placeholder?: string;
}

/** Takes a secret without showing it. A pasted key keeps its line ends, which an input would drop. */
export function ValueField({ label, value, onChange, hint, placeholder }: ValueFieldProps) {
  const lines = value.trim().split('\n').length;
  return (
    <Field label={label} hint={lines > 1 ? `${lines} lines. Typing here starts afresh.` : hint}>
      {control => (
        <input
          {...control}
          type="password"
          autoComplete="new-password"
          placeholder={lines > 1 ? 'Pasted' : placeholder}
          value={lines > 1 ? '' : value}
          onChange={event => onChange(event.target.value)}
          onPaste={event => {
            const pasted = event.clipboardData.getData('text');
            if (!pasted.trim().includes('\n')) return;
            event.preventDefault();
            onChange(pasted);
          }}
        />
      )}
    </Field>
  );
}
