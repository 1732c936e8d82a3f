import type { Plan, Request } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { counted } from '../common/format';
import { attempt, useServices } from '../services';

const OUTCOMES: Partial<Record<string, string>> = { accept: 'Accepted', reject: 'Rejected' };

export function SettledPlan({ request, plan }: { request: Request; plan: Plan }) {
  const { host } = useServices();
  const { project, tasks, changes } = plan;
  const outcome = OUTCOMES[request.answer ?? ''] ?? (request.automatic ? 'Declined' : 'Not answered');
  return (
    <div className="timon-answered timon-settled-plan">
      <strong>
        {outcome}: {counted(tasks.length, 'task')} for {project}
      </strong>
      <ol className={request.answer === 'accept' ? undefined : 'timon-muted'}>
        {tasks.map(task => (
          <li key={task.key}>{task.title}</li>
        ))}
      </ol>
      {request.note && <div>{request.note}</div>}
      {changes.length > 0 && (
        <Fold className="timon-settled" summary={<span>Changed by {request.decided_by}</span>}>
          <ul>
            {changes.map((change, index) => (
              <li key={index}>{change}</li>
            ))}
          </ul>
        </Fold>
      )}
      {request.answer === 'accept' && host.showPage && (
        <div>
          <LinkButton onClick={() => attempt(host, () => host.showPage?.('board', { project }))}>
            Open the board
          </LinkButton>
        </div>
      )}
    </div>
  );
}
