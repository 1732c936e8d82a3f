import { useCallback, useState } from 'react';

import type { SavedTrigger, Trigger } from '../../api/generated';
import { AutomationPage } from '../automations/AutomationPage';
import { AutomationRuns } from '../automations/AutomationRuns';
import { StoppedByHub } from '../automations/fields';
import { RunStatus } from '../automations/RunHistory';
import { useLive } from '../common/hooks';
import { lackOf, useLacking, useMe } from '../common/rights';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { Rehearse } from './Rehearse';
import { Secrets } from './Secrets';
import { TriggerForm } from './TriggerForm';

export function TriggersPage(page: PageProps) {
  const { client } = useServices();
  const triggers = useLive(
    useCallback(() => client.call('trigger.list', {}), [client]),
    'triggers',
    'agents'
  );
  const lacking = useLacking('triggers:manage');
  const me = useMe();
  const lackingOn = (trigger?: Trigger) => lacking ?? lackOf(me, { owner: trigger?.owner });
  const [uncopied, setUncopied] = useState<Partial<Record<string, SavedTrigger>>>({});
  const onSaved = (saved: SavedTrigger) =>
    setUncopied(last => {
      const secret = saved.secret ?? last[saved.id]?.secret ?? null;
      const signing_secret = saved.signing_secret ?? last[saved.id]?.signing_secret ?? null;
      return (secret ?? signing_secret)
        ? { ...last, [saved.id]: { ...saved, secret, signing_secret } }
        : last;
    });
  const form = (trigger?: Trigger) => {
    const saved = trigger && uncopied[trigger.id];
    return (
      <>
        {saved && (
          <Secrets saved={saved} onDone={() => setUncopied({ ...uncopied, [saved.id]: undefined })} />
        )}
        <TriggerForm {...{ trigger, onSaved }} lacking={lackingOn(trigger)} onTarget={page.onTarget} />
      </>
    );
  };
  return (
    <AutomationPage<Trigger>
      {...page}
      items={triggers}
      kind={{
        noun: 'trigger',
        icon: 'bolt',
        lacking,
        notice: <StoppedByHub />,
        intro: (
          <p>
            A trigger acts on a webhook, an event in Timon or a schedule. It can add a task or a to-do, notify
            you, run a workflow or a script, or call a webhook.
          </p>
        ),
        detail: ({ when }) => when,
        aside: ({ last_status: status }) => status && <RunStatus status={status} />,
        setEnabled: ({ id }, on) => client.call(on ? 'trigger.enable' : 'trigger.disable', { name: id }),
        runNow: 'Test',
        cannotRun: lackingOn,
        tabs: {
          Settings: form,
          Test: trigger => (
            <Rehearse
              trigger={trigger}
              lacking={lackingOn(trigger)}
              onRun={() => page.onTarget({ item: trigger.id, tab: 'History' })}
            />
          ),
          History: ({ id }) => <AutomationRuns kind="trigger" id={id} />
        },
        newForm: form()
      }}
    />
  );
}
