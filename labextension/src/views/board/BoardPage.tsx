import { type KeyboardEvent, useMemo, useRef, useState } from 'react';

import { TASKS_READ } from '../../api/tasks';
import { useKeptText } from '../chat/drafts';
import { Button, LinkButton } from '../common/buttons';
import { exactCount } from '../common/format';
import { named } from '../common/named';
import { useLacking } from '../common/rights';
import { Failure, Loading, Placeholder, Problem } from '../common/states';
import type { PageProps, PageTarget } from '../page';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { arrange, type Filters } from './arrange';
import { Columns } from './Columns';
import { Drawer } from './Drawer';
import { moveTask, startAll } from './moves';
import { needsPerson } from './progress';
import { QuickAdd, titleAndBody } from './QuickAdd';
import { Toolbar } from './Toolbar';
import { useMatching, useTasks } from './useTasks';
import { NoProject, NoTask } from './Welcome';

/**
 * Its target has the filters `project`, `agent` and `search`, and what the drawer shows: a `task`, the
 * `settings` of a project, `new` with the word `task` or `project`, or the project whose `columns` get
 * another, or of which one `column` is changed.
 */
export function BoardPage({ target, onTarget }: PageProps) {
  const { host } = useServices();
  const { projects, agents } = useCatalogue();
  const tasks = useTasks();
  const { cards, moving, partial, error } = useStore(tasks);
  const { project = '', agent = '', search = '' } = target;
  const filters = { project, agent, search };
  const { matching, searching, error: searchError } = useMatching(tasks, filters);
  const [onlyNeeding, setOnlyNeeding] = useState(false);
  const needing = useMemo(() => matching.filter(needsPerson), [matching]);
  const shown = onlyNeeding ? needing : matching;
  const boards = useMemo(
    () => (project ? [named(projects, project) ?? []].flat() : projects),
    [projects, project]
  );
  const lanes = useMemo(() => arrange(shown, moving, boards), [shown, moving, boards]);
  const narrowed = Boolean(agent || search || onlyNeeding);
  const [typed, setTyped] = useKeptText('board-add');
  const [addingTo, setAddingTo] = useState('');
  const lacking = useLacking('kanban:write');
  const board = useRef<HTMLDivElement>(null);

  const filter = (change: Partial<Filters>) => onTarget({ ...target, ...change }, 'staying');
  const show = (drawer: PageTarget) => onTarget({ ...filters, ...drawer });
  const clear = (more: Partial<Filters> = {}) => {
    setOnlyNeeding(false);
    filter({ search: '', ...more });
  };
  const reach = (key: string) => board.current?.querySelector<HTMLElement>(`[data-key="${key}"]`)?.focus();
  const onKeyDown = (event: KeyboardEvent) => {
    const typing = (event.target as Element).closest('input, textarea, select');
    if (typing || event.ctrlKey || event.metaKey || event.altKey || !['a', '/'].includes(event.key)) return;
    event.preventDefault();
    reach(event.key);
  };

  const content = () => {
    if (shown.length || (!narrowed && boards.some(each => each.columns.length))) {
      return (
        <Columns
          {...{ lanes, projects, moving, lacking }}
          opened={target.task?.toLowerCase() ?? null}
          showsProjects={!project && projects.length > 1}
          onOpen={task => task !== target.task && show({ task })}
          onMove={(task, to) => attempt(host, () => moveTask(host, tasks, task, to))}
          onStartAll={() => attempt(host, () => startAll(host, tasks, lanes[0]?.tasks ?? []))}
          onSettings={(columns, column) => show({ columns, column })}
        />
      );
    }
    if (searching) return <Loading label="Searching…" />;
    if (!narrowed && (!project || named(projects, project)))
      return <NoTask project={project} onAdd={() => reach('a')} />;
    return (
      <Placeholder icon="search" title="No task matches">
        {project && !named(projects, project) && <p>There is no project named {project}.</p>}
        <Button onClick={() => clear({ agent: '', project: named(projects, project)?.name ?? '' })}>
          Clear the filters
        </Button>
      </Placeholder>
    );
  };

  const page = () => {
    if (!cards && error)
      return <Failure title="The board cannot be read" message={error} retry={() => tasks.reset()} />;
    if (!cards) return <Loading />;
    if (!cards.size && !projects.length) return <NoProject onCreate={() => show({ new: 'project' })} />;
    return (
      <>
        <Toolbar
          {...{ filters, onlyNeeding }}
          onFilter={filter}
          needing={needing}
          onOnlyNeeding={setOnlyNeeding}
          onDrawer={show}
        />
        <QuickAdd
          {...{ tasks, filters, lacking }}
          text={typed}
          onText={setTyped}
          onAdded={() => (search || onlyNeeding) && clear()}
          onMore={name => {
            setAddingTo(name);
            show({ new: 'task' });
          }}
        />
        <Problem message={error && `The board may be out of date. ${error}`}>
          <LinkButton onClick={() => tasks.reset()}>Try again</LinkButton>
        </Problem>
        <Problem message={searchError && `Only titles were searched. ${searchError}`} />
        {content()}
        {partial && (
          <p className="timon-board-foot timon-hint">
            The board holds {exactCount(TASKS_READ)} tasks, so the oldest ended ones are left out.
          </p>
        )}
      </>
    );
  };

  const draft = {
    ...titleAndBody(typed),
    project: project || addingTo,
    assignee: named(agents, agent)?.name ?? ''
  };
  return (
    <div className="timon-board-frame">
      <div ref={board} className="timon-board" tabIndex={-1} data-focus-first onKeyDown={onKeyDown}>
        {page()}
      </div>
      <Drawer {...{ target, tasks, draft }} onAdded={() => setTyped('')} onShow={show} />
    </div>
  );
}
