import { Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { TaskPanel } from '../task/TaskPanel';

/** Its target has `project`, `agent` and `search`, which filter it, and the open `task`. */
export function BoardPage({ target, onTarget }: PageProps) {
  const open = (task?: string) => onTarget({ ...target, task });
  return (
    <div className="timon-board-frame">
      <div className="timon-board">
        <Placeholder icon="board" title="Board" />
      </div>
      {target.task && (
        <div className="timon-board-drawer">
          <TaskPanel key={target.task} taskId={target.task} onOpen={open} onClose={() => open()} />
        </div>
      )}
    </div>
  );
}
