import { useState } from 'react';

import { keyOf } from '../../api/budgets';
import type { Budget, BudgetStatus } from '../../api/generated';
import { ApiError } from '../../api/transport';
import { Button } from '../common/buttons';
import { TextField } from '../common/Field';
import { Fields } from '../common/Fields';
import { Problem } from '../common/states';
import { type Range, readAmount, typedAmount } from './amounts';
import { HolderFields } from './HolderFields';
import { LABELS, type Measure, MEASURES } from './measures';
import { type BudgetsSession, type Holder, NEW_BUDGET } from './session';
import { type Refusals, useRefusals } from './useRefusals';

type Name = Measure | 'target';

const RANGES: Record<Measure, Range> = {
  tokens: { least: 0, most: 1e15 - 1, whole: true, example: '400,000 or 2M' },
  usd: { least: 0, most: 1e9 - 1, whole: false, example: '20 or 0.50' },
  runs: { least: 0, most: 1e15 - 1, whole: true, example: '500' }
};
const HINTS: Record<Measure, string> = {
  tokens: 'Input and output together',
  usd: 'As the backend reports it',
  runs: 'Turns started'
};

interface BudgetFormProps {
  session: BudgetsSession;
  /** Whose budget it is. Without it, the form asks. */
  holder?: Holder;
  saved?: BudgetStatus;
}

export function BudgetForm({ session, holder: fixed, saved }: BudgetFormProps) {
  const [chosen, setChosen] = useState<Holder>({ scope: 'daemon', target: null, per: 'day' });
  // A field that was not touched follows changes made elsewhere, and so does not undo them.
  const [typed, setTyped] = useState<Partial<Record<Measure, string>>>({});
  const textOf = (measure: Measure) => typed[measure] ?? typedAmount(saved?.[measure]);
  const holder = fixed ?? { ...chosen, target: chosen.target?.trim() ?? null };
  const close = () => session.closeForm(fixed ? keyOf(fixed) : NEW_BUDGET);

  const { refusals, forget, busy, formProps } = useRefusals<Name>(async () => {
    const found: Refusals<Name> = {};
    const limits: Budget = {};
    for (const measure of MEASURES.filter(each => textOf(each).trim())) {
      const amount = readAmount(textOf(measure), RANGES[measure]);
      if (typeof amount === 'string') found[measure] = amount;
      else limits[measure] = amount;
    }
    if (MEASURES.every(measure => !textOf(measure).trim())) {
      found.form = `Fill in at least one limit${saved ? ', or remove the budget' : ''}.`;
    }
    if (holder.scope !== 'daemon' && !holder.target) found.target = `Name the ${holder.scope}.`;
    const twin = !fixed && session.watch.get().budgets?.find(each => keyOf(each) === keyOf(holder));
    if (twin) found.form = `There is already a ${twin.title}. Edit that one.`;
    if (Object.keys(found).length) return found;
    try {
      await session.save(holder, limits);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { [fieldOf(error, !fixed && holder.scope !== 'daemon')]: error.message };
    }
    close();
    return {};
  });

  return (
    <form
      {...formProps}
      className="timon-form"
      aria-label={fixed ? 'Edit the budget' : 'New budget'}
      onKeyDown={event => {
        if (event.key === 'Escape') close();
      }}
    >
      <Fields held={busy}>
        {!fixed && (
          <HolderFields
            holder={chosen}
            error={refusals.target}
            onChange={next => {
              setChosen(next);
              forget('target', 'usd');
            }}
          />
        )}
        <div className="timon-fields">
          {MEASURES.map(measure => (
            <TextField
              key={measure}
              label={LABELS[measure]}
              hint={HINTS[measure]}
              placeholder="No limit"
              value={textOf(measure)}
              error={refusals[measure]}
              autoFocus={fixed && measure === (MEASURES.find(each => textOf(each)) ?? 'tokens')}
              onChange={text => {
                setTyped({ ...typed, [measure]: text });
                forget(measure);
              }}
            />
          ))}
        </div>
      </Fields>
      <Problem message={refusals.form} />
      <div className="timon-actions">
        <Button type="submit" look="primary">
          Save
        </Button>
        <Button onClick={close}>Cancel</Button>
      </div>
    </form>
  );
}

/** The daemon's refusals name no field, so their kind and words must tell. */
function fieldOf({ code, message }: ApiError, asksTarget: boolean): Name | 'form' {
  if (code === 'invalid' && message.includes('money budget')) return 'usd';
  return asksTarget && (code === 'not_found' || code === 'invalid') ? 'target' : 'form';
}
