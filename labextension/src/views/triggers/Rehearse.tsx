import { Fragment, useCallback, useState } from 'react';

import type { Rehearsal, Trigger } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { TextField } from '../common/Field';
import { capitalised } from '../common/format';
import { useKept, useLoaded, useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useServices } from '../services';
import { ACTION_LABELS, type ActionDraft, objectIn } from './drafts';

const TYPING_MS = 250;
const FIRST_PAYLOAD = {
  webhook: 'It starts as the last delivery, if there was one.',
  event: 'It starts as an example of the event.',
  schedule: 'It starts as the time now.'
};

/** Shows what a payload would do while it is typed, and runs it only when asked. */
export function Rehearse({
  trigger,
  lacking,
  onRun
}: {
  trigger: Trigger;
  lacking?: string;
  onRun: () => void;
}) {
  const { client } = useServices();
  const [typed, setTyped] = useState<string | null>(null);
  const name = trigger.id;
  const test = useCallback(
    async () =>
      client.call('trigger.test', { name, payload: typed === null ? null : (objectIn(typed, 'This') ?? {}) }),
    [client, name, typed]
  );
  const { value, error } = useLoaded(test, typed === null ? 0 : TYPING_MS);
  const shown = useKept(value);
  const task = useTask();
  const run = ({ payload }: Rehearsal) =>
    task.run(() => client.call('trigger.execute', { name, payload, force: true, timeout: 0 }).then(onRun));
  return (
    <>
      <div className="timon-body">
        <div className="timon-form timon-rehearsal">
          <TextField
            label="Payload"
            code
            rows={8}
            error={error}
            hint={`${FIRST_PAYLOAD[trigger.source]} Nothing runs until you say so.`}
            value={typed ?? (shown ? JSON.stringify(shown.payload, null, 2) : '')}
            onChange={setTyped}
          />
          {shown && !error && <Outcome rehearsal={shown} />}
        </div>
      </div>
      <div className="timon-form-foot">
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button
            look="primary"
            disabled={!value || task.busy || Boolean(lacking)}
            onClick={() => value && run(value)}
          >
            {shown?.matched === false ? 'Run in spite of the filters' : 'Run these actions'}
          </Button>
          <span className="timon-hint">{lacking}</span>
        </div>
      </div>
    </>
  );
}

function Outcome({ rehearsal }: { rehearsal: Rehearsal }) {
  const { matched, filters, missing, problems, actions } = rehearsal;
  return (
    <section className="timon-form" aria-label="What it would do">
      <strong role="status">{matched ? 'It would run.' : 'Its filters would stop it.'}</strong>
      {filters.map(({ filter, passed, found }, index) => (
        <div key={index} className="timon-row">
          <span
            className="timon-status"
            role="img"
            data-status={passed ? 'completed' : 'failed'}
            aria-label={passed ? 'Passed' : 'Failed'}
          >
            <Icon name={passed ? 'check' : 'close'} />
          </span>
          <span>
            <code>{filter.field}</code> {filter.op === 'regex' ? 'matches' : filter.op}{' '}
            <code>{String(filter.value)}</code>{' '}
            {!passed && (
              <span className="timon-hint">{found === null ? 'It is missing.' : `It is “${found}”.`}</span>
            )}
          </span>
        </div>
      ))}
      {missing.length > 0 && (
        <p className="timon-notice">The payload has nothing for {missing.join(', ')}.</p>
      )}
      {problems.map(problem => (
        <Problem key={problem} message={problem} />
      ))}
      {actions.map(({ type, ...fields }, index) => (
        <div key={index} className="timon-action">
          <strong>{ACTION_LABELS[type as ActionDraft['type']]}</strong>
          <dl>
            {Object.entries(fields)
              .filter(([, value]) => value)
              .map(([key, value]) => (
                <Fragment key={key}>
                  <dt>{capitalised(key.replace('_', ' '))}</dt>
                  <dd>{typeof value === 'string' ? value : JSON.stringify(value)}</dd>
                </Fragment>
              ))}
          </dl>
        </div>
      ))}
    </section>
  );
}
