import { Field } from '../common/Field';

export function ColourField({ value, onChange }: { value: string; onChange: (value: string) => void }) {
  return (
    <Field label="Colour">
      {control => (
        <input
          {...control}
          type="color"
          value={value.replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3')}
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}
