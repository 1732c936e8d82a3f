import { IconButton, LinkButton } from '../common/buttons';
import { Prose } from '../common/states';

export type Pair = [name: string, value: string];

export function pairsOf(values: Record<string, unknown> = {}): Pair[] {
  return Object.entries(values).map(([name, value]) => [name, String(value)]);
}

export function valuesOf(pairs: Pair[]): Record<string, string> {
  const filled = pairs.filter(([name, value]) => name || value);
  const values = Object.fromEntries(filled);
  if (Object.keys(values).length < filled.length) throw new Error('A name is given twice. Keep one.');
  return values;
}

/** The mask and a reference say nothing secret, so they are not drawn as dots. */
export function secretType(value: string): 'password' | undefined {
  return /^(\*\*\*$|((bearer|basic|token) )?\$\{)/i.test(value) ? undefined : 'password';
}

interface SecretPairsProps {
  noun: 'Variable' | 'Header';
  example: string;
  pairs: Pair[];
  onChange: (pairs: Pair[]) => void;
}

export function SecretPairs({ noun, example, pairs, onChange }: SecretPairsProps) {
  const put = (index: number, pair: Pair) => onChange(pairs.map((each, at) => (at === index ? pair : each)));
  return (
    <div className="timon-field timon-server-pairs" role="group" aria-label={`${noun}s`}>
      <label>{noun}s</label>
      {pairs.map(([name, value], index) => (
        <div key={index}>
          <input
            aria-label={`${noun} ${index + 1}: name`}
            data-code
            autoFocus={!name}
            placeholder={example}
            spellCheck={false}
            value={name}
            onChange={event => put(index, [event.target.value, value])}
          />
          <input
            aria-label={`${noun} ${index + 1}: value`}
            data-code
            type={secretType(value)}
            autoComplete="new-password"
            placeholder="value"
            value={value}
            onFocus={event => value === '***' && event.target.select()}
            onChange={event => put(index, [name, event.target.value])}
          />
          <IconButton
            icon="close"
            label={`Remove ${name || `this ${noun.toLowerCase()}`}`}
            onClick={() => onChange(pairs.filter((_, at) => at !== index))}
          />
        </div>
      ))}
      <span>
        <LinkButton onClick={() => onChange([...pairs, ['', '']])}>Add a {noun.toLowerCase()}</LinkButton>
      </span>
      <div className="timon-hint">
        <Prose text="Values go to the vault, and read back as `***`. `${NAME}` uses a secret that is there already." />
      </div>
    </div>
  );
}
