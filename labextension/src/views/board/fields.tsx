/** The parts of a task's form that are more than one plain field. */
import { useCallback, useState } from 'react';

import type { TaskCard, TaskFile } from '../../api/generated';
import { readAttachment } from '../chat/files';
import { Button, Icon, IconButton } from '../common/buttons';
import { chooseFiles } from '../common/chooseFiles';
import { Field } from '../common/Field';
import { useLoaded, useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { agentsFor } from '../stages/names';
import { COLUMNS } from './statuses';

const OFFERED = 6;
const TYPING_MS = 150;
const MOST_ATTEMPTS = 5;

interface Bound<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

function Chips(props: { names: string[]; onRemove: (index: number) => void }) {
  return (
    <ul className="timon-members timon-board-chips">
      {props.names.map((name, index) => (
        <li key={index}>
          <span className="timon-ellipsis">{name}</span>
          <IconButton icon="close" label={`Remove ${name}`} onClick={() => props.onRemove(index)} />
        </li>
      ))}
    </ul>
  );
}

export function DependenciesField({ value, onChange }: Bound<TaskCard[]>) {
  const { client } = useServices();
  const [query, setQuery] = useState('');
  const search = query.trim();
  const find = useCallback(
    () => client.call('task.list', { search, limit: OFFERED + value.length }),
    [client, search, value.length]
  );
  const { value: listed, error } = useLoaded(search ? find : null, TYPING_MS);
  const found = listed?.filter(task => value.every(({ id }) => id !== task.id)).slice(0, OFFERED);
  const add = (task: TaskCard) => {
    onChange([...value, task]);
    setQuery('');
  };
  return (
    <Field label="Waits for" error={error} hint="It starts once these are done, and from their merged work.">
      {control => (
        <>
          <Chips
            names={value.map(task => task.title)}
            onRemove={at => onChange(value.filter((_, index) => index !== at))}
          />
          <input
            {...control}
            placeholder="Search for a task"
            autoComplete="off"
            value={query}
            onChange={event => setQuery(event.target.value)}
            onKeyDown={event => {
              if (event.key !== 'Enter') return;
              event.preventDefault();
              if (found?.[0]) add(found[0]);
            }}
          />
          {found && (
            <div className="timon-found">
              {found.map(task => (
                <button key={task.id} type="button" className="timon-list-item" onClick={() => add(task)}>
                  <Icon name="add" />
                  <span className="timon-ellipsis timon-spacer">{task.title}</span>
                  <span className="timon-hint">{COLUMNS[task.status].label}</span>
                </button>
              ))}
              {!found.length && <p className="timon-hint">No other task matches.</p>}
            </div>
          )}
        </>
      )}
    </Field>
  );
}

/** Its value is in local time, as the browser's control has it. */
export function StartField({ value, onChange }: Bound<string>) {
  return (
    <Field label="Not before">
      {control => (
        <input
          {...control}
          type="datetime-local"
          value={value}
          onChange={event => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export function FilesField({ value, onChange }: Bound<TaskFile[]>) {
  const reading = useTask();
  const attach = async () => {
    const read = await Promise.all((await chooseFiles('', true)).map(readAttachment));
    const byName = new Map([...value, ...read].map(({ name, data }) => [name, { name, data: data ?? '' }]));
    onChange([...byName.values()]);
  };
  return (
    <div className="timon-field" role="group" aria-label="Attachments">
      <Chips
        names={value.map(file => file.name)}
        onRemove={at => onChange(value.filter((_, index) => index !== at))}
      />
      <div className="timon-actions">
        <Button onClick={() => reading.run(attach)}>
          <Icon name="attach" /> Attach files
        </Button>
      </div>
      <Problem message={reading.error} />
    </div>
  );
}

export interface Attempt {
  agent: string;
  model: string;
}

export function AttemptsField({ value, onChange }: Bound<Attempt[]>) {
  const { agents } = useCatalogue();
  const blank = { agent: '', model: '' };
  const change = (at: number, part: Partial<Attempt>) =>
    onChange(value.map((each, index) => (index === at ? { ...each, ...part } : each)));
  return (
    <div className="timon-field" role="group" aria-label="Attempts">
      <strong>Attempts</strong>
      <p className="timon-hint">Several agents or models each try it apart, and one result goes on.</p>
      {value.map(({ agent, model }, at) => (
        <div key={at} className="timon-row">
          <select
            aria-label={`Agent of attempt ${at + 1}`}
            value={agent}
            onChange={event => change(at, { agent: event.target.value })}
          >
            <option value="">The assignee</option>
            {agentsFor(agents, 'code').map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <input
            aria-label={`Model of attempt ${at + 1}`}
            placeholder="Its own model"
            value={model}
            onChange={event => change(at, { model: event.target.value })}
          />
          <IconButton
            icon="close"
            label={`Remove attempt ${at + 1}`}
            onClick={() => onChange(value.length > 2 ? value.filter((_, index) => index !== at) : [])}
          />
        </div>
      ))}
      <div className="timon-actions">
        <Button
          disabled={value.length >= MOST_ATTEMPTS}
          onClick={() => onChange(value.length ? [...value, blank] : [blank, blank])}
        >
          <Icon name="add" /> {value.length ? 'Add an attempt' : 'Try it several ways'}
        </Button>
      </div>
    </div>
  );
}
