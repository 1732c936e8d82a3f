import type { MissionSummary } from '../../api/generated';
import { ChatInPlace } from '../chat/ChatInPlace';
import { LinkButton } from '../common/buttons';
import { compactCount, counted, dollars, exactCount, totalTokens } from '../common/format';
import { Failure, Loading, Placeholder, Problem } from '../common/states';
import { useStore } from '../services';
import { FilterBar } from './FilterBar';
import { Grid } from './Grid';
import type { MissionsSession } from './session';

export function Missions({ session }: { session: MissionsSession }) {
  const { opened } = useStore(session);
  if (opened) return <ChatInPlace target={opened} onBack={() => session.update({ opened: null })} />;
  return (
    <div className="timon-view timon-mission-table">
      <FilterBar session={session} />
      <Results session={session} />
    </div>
  );
}

function Results({ session }: { session: MissionsSession }) {
  const { query } = session;
  const { rows, summary, facets, stale, error } = useStore(query);
  if (error && (stale || !rows?.length)) {
    return <Failure title="The missions cannot be read" message={error} retry={() => query.reset()} />;
  }
  if (!rows || !summary) return <Loading />;
  if (!summary.missions && !rows.length) {
    return facets?.agent.length ? (
      <Placeholder icon="search" title="No mission matches">
        <p>Try other words, or fewer filters.</p>
      </Placeholder>
    ) : (
      <Placeholder icon="table" title="No missions yet">
        <p>Each conversation with an agent is a mission. Start one in a chat, a cell or the terminal.</p>
      </Placeholder>
    );
  }
  return (
    <>
      <Grid session={session} rows={rows} />
      <Problem message={error}>
        <LinkButton onClick={() => query.reset()}>Try again</LinkButton>
      </Problem>
      <Totals summary={summary} />
    </>
  );
}

function Totals({ summary }: { summary: MissionSummary }) {
  const tokens = totalTokens(summary);
  const besides = (unknown: number) => (unknown ? ` (unknown for ${exactCount(unknown)})` : '');
  return (
    <div className="timon-totals timon-hint" role="group" aria-label="Totals">
      <span className="timon-spacer">
        {counted(summary.missions, 'mission')}
        {summary.running > 0 && `, ${exactCount(summary.running)} running`}
      </span>
      <span>
        {tokens === null
          ? 'Tokens unknown'
          : `${compactCount(tokens)} tokens${besides(summary.unknown_tokens)}`}
      </span>
      <span>
        {summary.cost_usd === null
          ? 'Cost unknown'
          : dollars(summary.cost_usd) + besides(summary.unknown_cost)}
      </span>
    </div>
  );
}
