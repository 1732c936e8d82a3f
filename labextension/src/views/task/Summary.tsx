import type { Diff, Thread } from '../../api/generated';
import { AgentName } from '../common/Avatar';
import { LinkButton } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { Fact } from '../common/Fact';
import { counted, dollars, moment } from '../common/format';
import { named } from '../common/named';
import { Link } from '../markdown/Link';
import { useCatalogue } from '../services';
import { Counts } from './FileView';
import { Mark } from './Mark';
import { changesFiles, columnOf, stagesOf, type StageState } from './stages';

const SPOKEN: Record<StageState, string> = {
  passed: 'passed',
  failed: 'failed',
  skipped: 'skipped',
  running: 'in progress',
  waiting: 'waiting',
  blocked: 'blocked',
  ahead: 'to come'
};

interface SummaryProps {
  thread: Thread;
  diff: Diff | undefined;
  onOpen: (id: string) => void;
  onChanges: () => void;
}

/** Where the task stands in its pipeline, and its facts. */
export function Summary({ thread, diff, onOpen, onChanges }: SummaryProps) {
  const { task, dependencies } = thread;
  const { branch, merge_sha: sha, pull_request: request } = task;
  const { projects, me } = useCatalogue();
  const stages = stagesOf(thread, named(projects, task.project));
  return (
    <>
      {stages.length > 1 && (
        <ol className="timon-task-stages" aria-label="Pipeline">
          {stages.map(({ label, state }) => (
            <li
              key={label}
              data-state={state}
              title={`${label}: ${SPOKEN[state]}`}
              aria-label={`${label}: ${SPOKEN[state]}`}
              aria-current={['running', 'waiting', 'blocked'].includes(state) ? 'step' : undefined}
            >
              <Mark state={state} />
              {label}
            </li>
          ))}
        </ol>
      )}
      <dl className="timon-task-facts">
        <Fact name="Project">{task.project}</Fact>
        <Fact name="Column">{columnOf(task, projects)?.name}</Fact>
        <Fact name="Agent">{task.agent && <AgentName name={task.agent} />}</Fact>
        <Fact name="Account">{me && task.owner !== me.account && task.owner}</Fact>
        <Fact name="Round">{changesFiles(task) && task.round}</Fact>
        <Fact name="Cost">
          {(task.started_at ?? task.cost_usd) && task.type !== 'todo' && dollars(task.cost_usd)}
        </Fact>
        <Fact name="Priority">{task.priority}</Fact>
        <Fact name="Group">{task.group}</Fact>
        <Fact name="Starts">{task.start_at && !task.started_at && moment(task.start_at)}</Fact>
        <Fact name="Changes">
          {diff?.files.length && (
            <>
              <LinkButton onClick={onChanges}>{counted(diff.files.length, 'file')}</LinkButton>
              <Counts {...diff} />
            </>
          )}
        </Fact>
        <Fact name="Branch">
          {branch && task.worktree && (
            <>
              <code title={task.worktree}>{branch}</code>
              <CopyButton label="Copy the branch's name" text={() => branch} />
            </>
          )}
        </Fact>
        <Fact name="Merged as">
          {sha && (
            <>
              <code title={sha}>{sha.slice(0, 12)}</code>
              <CopyButton label="Copy the merge commit" text={() => sha} />
            </>
          )}
        </Fact>
        <Fact name="Pull request">
          {request && <Link href={request}>{request.replace(/^.*\/(\d+)$/, '#$1')}</Link>}
        </Fact>
        {dependencies.map(({ id, title, status }) => (
          <Fact key={id} name="After">
            <LinkButton onClick={() => onOpen(id)}>{title}</LinkButton>
            <span className="timon-badge" data-state={status}>
              {status}
            </span>
          </Fact>
        ))}
      </dl>
    </>
  );
}
