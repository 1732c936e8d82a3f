import { useState } from 'react';

import type { BudgetWatch } from '../../api/budgets';
import type { Limits } from '../../api/generated';
import { Button } from '../common/buttons';
import { TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { type Range, readAmount, typedAmount } from './amounts';
import { type Refusals, useRefusals } from './useRefusals';

type Name = keyof Limits;

const FIELDS: { name: Name; label: string; hint: string; range: Range }[] = [
  {
    name: 'concurrent_missions',
    label: 'Missions at once',
    hint: 'The rest are queued. One that waits for you holds no place.',
    range: { least: 1, most: 1000, whole: true, example: '16' }
  },
  {
    name: 'delegation_depth',
    label: 'Delegation depth',
    hint: 'How many missions may be above one. With 0, none can start another.',
    range: { least: 0, most: 100, whole: true, example: '5' }
  },
  {
    name: 'silence_seconds',
    label: 'Seconds of silence',
    hint: 'An agent that gives no sign for this long is stopped.',
    range: { least: 1, most: 1e7, whole: false, example: '1,800' }
  }
];

export function LimitsForm({ watch, limits }: { watch: BudgetWatch; limits: Limits }) {
  const { client } = useServices();
  const most = useCatalogue().policy?.max_concurrent_missions;
  const lacking = useLacking('agents:privileged-config');
  // Only what was typed is sent, so that a change made elsewhere is not undone.
  const [typed, setTyped] = useState<Partial<Record<Name, string>>>({});
  const [saved, setSaved] = useState(false);
  const changed = Object.keys(typed).length > 0;

  const { refusals, forget, formProps } = useRefusals<Name>(async () => {
    const found: Refusals<Name> = {};
    const change: Partial<Limits> = {};
    for (const { name, range } of FIELDS.filter(field => field.name in typed)) {
      const amount = readAmount(typed[name] ?? '', range);
      if (typeof amount === 'string') found[name] = amount;
      else change[name] = amount;
    }
    if (Object.keys(found).length) return found;
    await client.call('limit.set', change);
    await watch.refresh();
    setTyped(latest => (latest === typed ? {} : latest));
    setSaved(true);
    return {};
  });
  const revert = () => {
    setTyped({});
    setSaved(false);
    forget(...FIELDS.map(field => field.name));
    formProps.ref.current?.querySelector('input')?.focus();
  };

  return (
    <form {...formProps} className="timon-form" aria-label="Limits">
      <h3>Limits</h3>
      <div className="timon-fields">
        {FIELDS.map(({ name, label, hint }) => (
          <TextField
            key={name}
            data-control={name}
            label={label}
            disabled={Boolean(lacking)}
            hint={
              name === 'concurrent_missions' && most ? `${hint} The operator allows ${most} at most.` : hint
            }
            value={typed[name] ?? typedAmount(limits[name])}
            error={refusals[name]}
            onChange={text => {
              setTyped({ ...typed, [name]: text });
              forget(name);
            }}
          />
        ))}
      </div>
      <Problem message={refusals.form} />
      <div className="timon-actions">
        <Button type="submit" needs="agents:privileged-config" look={changed ? 'primary' : 'plain'}>
          Save limits
        </Button>
        {changed && <Button onClick={revert}>Cancel</Button>}
        <span className="timon-hint" role="status">
          {lacking ?? (saved && !changed && 'Saved.')}
        </span>
      </div>
    </form>
  );
}
