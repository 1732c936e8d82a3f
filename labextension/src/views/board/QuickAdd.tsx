import { type KeyboardEvent, useState } from 'react';

import type { TaskAddArguments, TaskCard } from '../../api/generated';
import type { Tasks } from '../../api/tasks';
import { Button, LinkButton } from '../common/buttons';
import { useTask } from '../common/hooks';
import { named } from '../common/named';
import { Problem } from '../common/states';
import { useCatalogue } from '../services';
import type { Filters } from './arrange';

const MOST_LINES = 200;
const MOST_ROWS = 6;
/** A list's bullet, number or check box. */
const MARKER = /^\s*(?:(?:[-*•+]|\d+[.)])(?:\s+|$))?(?:\[[ x]\]\s+)?/i;
const SPLITS = {
  each: 'One task each',
  chain: 'One each, in order: each waits for the one before',
  whole: 'One task, with the first line as its title'
};

function titlesIn(text: string): string[] {
  return text
    .split('\n')
    .map(line => line.replace(MARKER, '').trim())
    .filter(Boolean);
}

export function titleAndBody(text: string): { title: string; body: string } {
  const [title = '', ...rest] = text.trim().split('\n');
  return { title, body: rest.join('\n').trim() };
}

interface QuickAddProps {
  tasks: Tasks;
  filters: Filters;
  lacking: string | undefined;
  text: string;
  onText: (text: string) => void;
  onAdded: () => void;
  onMore: (project: string) => void;
}

export function QuickAdd({ tasks, filters, lacking, text, onText, onAdded, onMore }: QuickAddProps) {
  const { projects, agents } = useCatalogue();
  const [picked, setPicked] = useState('');
  const [split, setSplit] = useState<keyof typeof SPLITS>('each');
  /** The last task of a chain that was refused partway, for as long as the box holds its rest. */
  const [chainEnd, setChainEnd] = useState<TaskCard>();
  if (chainEnd && (!text.trim() || split !== 'chain')) setChainEnd(undefined);
  const work = useTask();
  const assignee = named(agents, filters.agent);
  const usual = named(projects, picked) ?? named(projects, assignee?.project ?? null) ?? projects[0];
  const project = filters.project || (usual?.name ?? '');
  const titles = titlesIn(text);

  const add = async (common: Omit<TaskAddArguments, 'title'>) => {
    if (split === 'whole' && titles.length > 1) {
      await tasks.add({ ...common, ...titleAndBody(text) });
      onText('');
    } else if (titles.length > MOST_LINES) {
      throw new Error(`Add at most ${MOST_LINES} tasks at once. These are ${titles.length}.`);
    } else {
      let last = chainEnd;
      for (const [index, title] of titles.entries()) {
        const added = await tasks.add({ ...common, title, after: last ? [last.id] : [] });
        if (split === 'chain') setChainEnd((last = added));
        // If the next is refused, the box holds just what is left to add.
        onText(titles.slice(index + 1).join('\n'));
      }
    }
    onAdded();
  };
  const idle = !work.busy && titles.length > 0 && !lacking;
  const submit = (backlog: boolean) => {
    if (idle) work.run(() => add({ project: project || null, assignee: assignee?.name, backlog }));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    submit(!event.ctrlKey && !event.metaKey);
  };

  return (
    <div className="timon-board-add" role="group" aria-label="Quick add">
      <textarea
        aria-label="Add a task"
        placeholder={lacking ?? `Add a task${assignee ? ` for ${assignee.name}` : ''}, or paste a list`}
        data-key="a"
        data-lm-suppress-shortcuts
        rows={Math.min(text.split('\n').length, MOST_ROWS)}
        disabled={Boolean(lacking)}
        readOnly={work.busy}
        value={text}
        onChange={event => onText(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="timon-actions">
        {!filters.project && projects.length > 1 && (
          <select
            aria-label="Add to project"
            value={project}
            onChange={event => setPicked(event.target.value)}
          >
            {projects.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <Button disabled={!idle} title="Enter" onClick={() => submit(true)}>
          To backlog
        </Button>
        <Button look="primary" disabled={!idle} title="Ctrl+Enter" onClick={() => submit(false)}>
          Start
        </Button>
        <LinkButton disabled={Boolean(lacking) || work.busy} onClick={() => onMore(project)}>
          Full form…
        </LinkButton>
      </div>
      {titles.length > 1 && (
        <label className="timon-board-split">
          {titles.length} lines:
          <select value={split} onChange={event => setSplit(event.target.value as typeof split)}>
            {Object.entries(SPLITS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </label>
      )}
      <Problem
        message={
          work.error && chainEnd
            ? `${work.error} What is left will wait for “${chainEnd.title}”, unless you empty the box.`
            : work.error
        }
      />
    </div>
  );
}
