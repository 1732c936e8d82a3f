import { useCallback } from 'react';

import type { SavedTrigger, Trigger } from '../../api/generated';
import { OnlyWhileRunning, SetUpBy } from '../automations/fields';
import { ScheduleFields, usualSchedule } from '../automations/ScheduleFields';
import { Button, Icon } from '../common/buttons';
import { Copyable } from '../common/CopyButton';
import { useEdits } from '../common/edits';
import { SelectField, TextField } from '../common/Field';
import { useLoaded } from '../common/hooks';
import { RecordForm } from '../common/RecordForm';
import { Problem, Prose } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { ActionFields } from './ActionFields';
import {
  type ActionDraft,
  actionOf,
  BLANK_ACTION,
  draftOf,
  type FilterDraft,
  pathsOf,
  withEntry
} from './drafts';
import { FilterFields } from './FilterFields';
import { AUTH } from './Secrets';

const MOST_ACTIONS = 10;
const SOURCES: { value: Trigger['source']; label: string }[] = [
  { value: 'webhook', label: 'A webhook' },
  { value: 'event', label: 'An event in Timon' },
  { value: 'schedule', label: 'A schedule' }
];
const AUTHS = Object.entries(AUTH).map(([value, { label }]) => ({
  value: value as keyof typeof AUTH,
  label
}));

interface TriggerFormProps extends Pick<PageProps, 'onTarget'> {
  trigger?: Trigger;
  lacking?: string;
  onSaved: (saved: SavedTrigger) => void;
}

/** The lists are JSON, so that one which is edited back to what it was counts as unchanged. */
function valuesOf(trigger?: Trigger) {
  const usual = usualSchedule();
  const filters = trigger?.filters.map(({ field, op, value }) => ({ field, op, value: String(value) }));
  return {
    name: trigger?.name ?? '',
    source: trigger?.source ?? 'webhook',
    cron: trigger?.cron ?? usual.cron,
    timezone: trigger?.timezone ?? usual.timezone,
    event: trigger?.event ?? 'task.blocked',
    slug: trigger?.slug ?? '',
    auth: trigger?.auth ?? 'standard',
    filters: JSON.stringify(filters ?? []),
    actions: JSON.stringify(trigger?.actions.map(draftOf) ?? [BLANK_ACTION])
  };
}

export function TriggerForm({ trigger, lacking, onSaved, onTarget }: TriggerFormProps) {
  const { client, host } = useServices();
  const form = useEdits(valuesOf(trigger));
  const { values, changes, bound } = form;
  const { name, source, cron, timezone, event, slug, auth } = values;
  const filters = JSON.parse(values.filters) as FilterDraft[];
  const actions = JSON.parse(values.actions) as ActionDraft[];
  const setActions = (next: ActionDraft[]) => form.change({ actions: JSON.stringify(next) });
  const events = useLoaded(useCallback(() => client.call('trigger.events', {}), [client])).value ?? [];
  const paths = {
    webhook: [],
    schedule: ['time', 'date', 'weekday'],
    event: pathsOf(events.find(each => each.name === event)?.example).slice(1)
  }[source];

  const save = async () => {
    const settings = {
      source,
      ...{ webhook: { slug, auth }, schedule: { cron, timezone }, event: { event } }[source]
    };
    const saved = await (trigger
      ? client.call('trigger.update', {
          ...settings,
          name: trigger.id,
          new_name: changes.name,
          filters: changes.filters ? filters : null,
          actions: changes.actions ? actions.map(actionOf) : null
        })
      : client.call('trigger.create', { ...settings, name, filters, actions: actions.map(actionOf) }));
    onSaved(saved);
    form.settle();
    return trigger ? undefined : { item: saved.id };
  };
  const remove = async (id: string) => {
    const body = 'Its history and its secrets go with it. The tasks that it added stay on the board.';
    if (!(await host.confirm({ title: `Delete the trigger ${name}?`, body, action: 'Delete' })))
      return undefined;
    await client.call('trigger.remove', { name: id });
    return {};
  };
  const rotation = (id: string, signing: boolean) => {
    const secret = signing ? 'signing secret' : 'secret';
    const question = { title: `Replace the ${secret}?`, body: 'The old one stops working at once.' };
    const run = async () => {
      if (await host.confirm({ ...question, action: 'Replace' }))
        onSaved(await client.call('trigger.rotate', { name: id, signing }));
      return undefined;
    };
    return { label: `Replace the ${secret}…`, run };
  };
  const buttons = trigger && [
    ...(trigger.auth && trigger.auth !== 'none' ? [rotation(trigger.id, false)] : []),
    ...(trigger.actions.some(each => each.type === 'webhook') ? [rotation(trigger.id, true)] : []),
    { label: 'Delete…', run: () => remove(trigger.id) }
  ];
  return (
    <RecordForm
      title={trigger ? `Trigger ${trigger.name}` : 'New trigger'}
      isNew={!trigger}
      changed={form.changed}
      lacking={lacking}
      save={save}
      actions={buttons ?? []}
      onTarget={onTarget}
    >
      <SetUpBy of={trigger} />
      <Problem message={trigger?.last_refusal && `The last delivery was refused. ${trigger.last_refusal}`} />
      <TextField label="Name" autoFocus={!trigger} placeholder="Failed orders" {...bound('name')} />
      <h4>When</h4>
      <div className="timon-side-by-side-fields">
        <SelectField label="Source" options={SOURCES} {...bound('source')} />
        {source === 'event' && (
          <SelectField
            label="Event"
            options={events.map(each => ({ value: each.name, label: each.when }))}
            {...bound('event')}
          />
        )}
        {source === 'webhook' && (
          <>
            <TextField
              label="Slug"
              code
              placeholder="From its name"
              hint="The end of its address."
              {...bound('slug')}
            />
            <SelectField label="Authentication" options={AUTHS} hint={AUTH[auth].use} {...bound('auth')} />
          </>
        )}
      </div>
      {source === 'webhook' && trigger?.url && <Copyable label="Address" text={trigger.url} />}
      {source === 'schedule' && <ScheduleFields cron={cron} timezone={timezone} change={form.change} />}
      <h4>Only if</h4>
      <FilterFields
        value={filters}
        paths={paths}
        onChange={next => form.change({ filters: JSON.stringify(next) })}
      />
      <div>
        <h4>Then</h4>
        <p className="timon-hint">
          <Prose
            text={
              paths.length
                ? `Texts can use ${paths.map(path => `\`{${path}}\``).join(' ')}`
                : 'Texts can use values from the payload, such as `{order.id}`, or `{payload}` for all of it.'
            }
          />
        </p>
      </div>
      {actions.map((action, index) => (
        <ActionFields
          key={index}
          number={index + 1}
          action={action}
          change={part => setActions(withEntry(actions, index, part))}
          remove={actions.length > 1 ? () => setActions(withEntry(actions, index, null)) : undefined}
        />
      ))}
      <div className="timon-actions">
        <Button
          disabled={actions.length >= MOST_ACTIONS}
          onClick={() => setActions([...actions, BLANK_ACTION])}
        >
          <Icon name="add" /> Add an action
        </Button>
      </div>
      {source === 'schedule' && <OnlyWhileRunning />}
    </RecordForm>
  );
}
