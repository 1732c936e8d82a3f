import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef } from 'react';

import type { Tasks } from '../../api/tasks';
import { IconButton } from '../common/buttons';
import { named } from '../common/named';
import { Failure } from '../common/states';
import { ProjectForm } from '../organisation/ProjectForm';
import type { PageTarget } from '../page';
import { useCatalogue } from '../services';
import { TaskPanel, type TaskPanelProps } from '../task/TaskPanel';
import { ColumnForm } from './ColumnForm';
import { type Draft, TaskForm } from './TaskForm';

interface DrawerProps {
  target: PageTarget;
  tasks: Tasks;
  draft: Partial<Draft>;
  onAdded: () => void;
  /** Replaces what the drawer shows. With nothing to show, it closes. */
  onShow: (drawer: PageTarget) => void;
}

export function Drawer({ target, tasks, draft, onAdded, onShow }: DrawerProps) {
  const { projects } = useCatalogue();
  const close = () => onShow({});
  const framed = (form: ReactNode) => (
    <div className="timon-board-drawer" data-form>
      {form}
      <IconButton icon="close" label="Close the form" onClick={close} />
    </div>
  );
  const showProject = ({ project }: PageTarget) => onShow({ project });

  if (target.new === 'task')
    return framed(<TaskForm {...{ tasks, onAdded }} initial={draft} onTarget={onShow} />);
  if (target.new === 'project') return framed(<ProjectForm onTarget={showProject} />);
  if (target.settings) {
    const project = named(projects, target.settings);
    return framed(
      project ? (
        <ProjectForm key={project.name} project={project} onTarget={showProject} />
      ) : (
        <Failure title="Not found" message={`${target.settings} is not here. It may have been deleted.`} />
      )
    );
  }
  if (target.columns) {
    const project = named(projects, target.columns);
    const column = project?.columns.find(each => each.stage === target.column);
    return framed(
      project && (column || !target.column) ? (
        <ColumnForm
          key={`${project.name} ${target.column ?? ''}`}
          {...{ project, column }}
          onTarget={onShow}
        />
      ) : (
        <Failure title="Not found" message="That column is not here. It may have been deleted." />
      )
    );
  }
  if (!target.task) return null;
  return (
    <OpenTask key={target.task} taskId={target.task} onOpen={task => onShow({ task })} onClose={close} />
  );
}

function OpenTask(props: TaskPanelProps) {
  const drawer = useRef<HTMLDivElement>(null);
  // Only from the board, so that a widget whose trait is set leaves the keyboard in its cell.
  useLayoutEffect(() => {
    const element = drawer.current;
    if (element?.parentElement?.contains(document.activeElement)) element.focus({ preventScroll: true });
  }, []);
  const onKeyDown = ({ key, target, defaultPrevented }: KeyboardEvent) => {
    const hasOwnEscape = (target as Element).closest('form, input, textarea, select, .timon-popover');
    if (key === 'Escape' && !defaultPrevented && !hasOwnEscape) props.onClose();
  };
  return (
    <div ref={drawer} className="timon-board-drawer" tabIndex={-1} onKeyDown={onKeyDown}>
      <TaskPanel {...props} />
    </div>
  );
}
