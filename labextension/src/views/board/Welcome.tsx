import { Button, Icon } from '../common/buttons';
import { useLacking } from '../common/rights';
import { Placeholder } from '../common/states';

const STEPS = [
  ['Code', 'An agent does the task on a branch of its own.'],
  ['Review', 'Another reads the changes, and passes them or sends them back.'],
  ['Merge', 'Timon brings what passed into your base branch.']
];

function Pipeline() {
  return (
    <ol className="timon-board-pipeline">
      {STEPS.map(([name, what]) => (
        <li key={name}>
          <strong>{name}</strong>
          {what}
        </li>
      ))}
    </ol>
  );
}

export function NoProject({ onCreate }: { onCreate: () => void }) {
  const lacking = useLacking('agents:manage');
  return (
    <Placeholder icon="board" title="Hand tasks to agents, and get merged work back">
      <Pipeline />
      <p>It begins with a project: the folder that they work on, usually a git repository.</p>
      <div className="timon-actions">
        <Button look="primary" disabled={Boolean(lacking)} title={lacking} onClick={onCreate}>
          <Icon name="add" /> Create a project
        </Button>
      </div>
    </Placeholder>
  );
}

export function NoTask({ project, onAdd }: { project: string; onAdd: () => void }) {
  return (
    <Placeholder icon="board" title={project ? `${project} has no task yet` : 'No task yet'}>
      <Pipeline />
      <p>Say what you want done, as you would to a colleague. Timon creates the agents that it needs.</p>
      <div className="timon-actions">
        <Button look="primary" onClick={onAdd}>
          <Icon name="add" /> Write the first task
        </Button>
      </div>
    </Placeholder>
  );
}
