import { useCallback } from 'react';

import type { Notification } from '../../api/generated';
import { Button, IconButton, LinkButton } from '../common/buttons';
import { useLive, useNow } from '../common/hooks';
import { PageLink } from '../common/PageLink';
import { useLacking } from '../common/rights';
import { Loading, Problem } from '../common/states';
import { attempt, useCatalogue, useServices } from '../services';
import { Byline } from './Byline';
import { openRuns, openTask } from './openTask';

const SHOWN = 200;

export function NotificationsPage() {
  const { client, host } = useServices();
  const lacking = useLacking('missions:read');
  const now = useNow(60_000);
  const { value, error, reload } = useLive(
    useCallback(() => client.call('notification.list', { limit: SHOWN }), [client]),
    'notifications',
    'agents'
  );
  return (
    <div className="timon-body">
      <div className="timon-page timon-inbox">
        <Recaps />
        <section className="timon-form" aria-label="Notifications">
          <div className="timon-section-head">
            <h3>Notifications</h3>
            <Button
              disabled={!value?.length || !!lacking}
              title={lacking}
              onClick={() => attempt(host, () => client.call('notification.dismiss', { everything: true }))}
            >
              Dismiss all
            </Button>
          </div>
          <Problem message={error}>
            <LinkButton onClick={reload}>Try again</LinkButton>
          </Problem>
          {!value && !error && <Loading />}
          {value?.length === 0 && <p className="timon-inbox-empty">Nothing needs your attention.</p>}
          <ul className="timon-form">
            {value?.map(each => (
              <Entry key={each.id} notification={each} now={now} lacking={lacking} />
            ))}
          </ul>
          {value?.length === SHOWN && <p className="timon-hint">These are the latest {SHOWN}.</p>}
        </section>
      </div>
    </div>
  );
}

function Recaps() {
  const { client, host } = useServices();
  const main = useCatalogue().agents.find(agent => agent.main);
  const lacking = useLacking('agents:manage');
  const { value, error } = useLive(
    useCallback(() => client.call('notification.settings', {}), [client]),
    'notifications'
  );
  const set = (wake_main: boolean) => client.call('notification.configure', { wake_main });
  return (
    <section className="timon-form" aria-label="Recaps">
      <h3>Recaps</h3>
      <label className="timon-check" title={lacking}>
        <input
          type="checkbox"
          checked={value?.wake_main ?? false}
          disabled={!value || !!lacking}
          onChange={({ target }) => attempt(host, () => set(target.checked))}
        />
        Wake the main orchestrator for each recap
      </label>
      <p className="timon-hint">
        A recap reports a blocked task or a finished batch. Each wake is a turn of {main?.name}, and spends
        your budget. Woken or not, it finds recaps and notifications in{' '}
        <PageLink page="inbox" target={{ agent: main?.id }}>
          its inbox
        </PageLink>
        .
      </p>
      <Problem message={error} />
    </section>
  );
}

function Entry({
  notification,
  now,
  lacking
}: {
  notification: Notification;
  now: number;
  lacking?: string;
}) {
  const { client, host } = useServices();
  const { id, level, title, body } = notification;
  return (
    <li className="timon-tile timon-inbox-item" data-mark={level}>
      <div className="timon-inbox-head">
        <Byline of={notification} now={now} />
        {level !== 'info' && <span className="timon-badge">{level}</span>}
        <span className="timon-inbox-actions">
          {notification.workflow_id && (
            <LinkButton onClick={() => attempt(host, () => openRuns(host, notification))}>
              Open workflow
            </LinkButton>
          )}
          {notification.task_id && (
            <LinkButton onClick={() => attempt(host, () => openTask(host, notification))}>
              Open task
            </LinkButton>
          )}
          <IconButton
            icon="close"
            label={lacking ?? 'Dismiss'}
            disabled={!!lacking}
            onClick={() => attempt(host, () => client.call('notification.dismiss', { id }))}
          />
        </span>
      </div>
      <strong className="timon-inbox-text">{title}</strong>
      {body && <p className="timon-inbox-text">{body}</p>}
    </li>
  );
}
