import { useCallback, useEffect } from 'react';

import type { Mission } from '../../api/generated';
import { SelectField } from '../common/Field';
import { moment } from '../common/format';
import { type Loaded, useLoaded } from '../common/hooks';
import { Failure, Loading, Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { StageChoice } from '../stages/parts';
import { Comparison } from './Comparison';
import { Received } from './Received';

/** As `compare_with`: what the agent would be told now. */
const NOW = 'now';
const LISTED = 50;
const TITLE_LENGTH = 50;

/** The catalogue has only recent ones, and no rows of a map. */
function useMissionById(id: string): Pick<Loaded<Mission>, 'value' | 'error' | 'reload'> {
  const { client } = useServices();
  const known = useCatalogue().missions.find(mission => mission.id === id);
  const load = useCallback(() => client.call('mission.get', { mission_id: id }), [client, id]);
  const loaded = useLoaded(id && !known ? load : null);
  return known ? { value: known, reload: loaded.reload } : loaded;
}

function options(missions: (Mission | undefined)[], agent: string) {
  const byId = new Map(missions.flatMap(each => (each ? [[each.id, each] as const] : [])));
  return [...byId.values()]
    .sort((a, b) => Date.parse(b.started_at) - Date.parse(a.started_at))
    .map(({ id, title, started_at, agent: its }) => ({
      value: id,
      label: `${moment(started_at)} · ${its === agent ? '' : `${its} · `}${title.slice(0, TITLE_LENGTH)}`
    }));
}

export function InjectionsPage({ target, onTarget }: PageProps) {
  const { catalogue } = useServices();
  const { agents, missions } = useCatalogue();

  const { mission_id: missionId = '', compare_with: compared = '', stage = '', item } = target;
  const mission = useMissionById(missionId);
  const other = useMissionById(compared === NOW ? '' : compared);
  const name =
    mission.value?.agent ?? (target.agent?.toLowerCase() || (missionId ? '' : (agents[0]?.name ?? '')));
  const agent = agents.find(each => each.name === name);
  const exists = agent !== undefined;
  useEffect(() => {
    // Only for more choices in the lists, so a failure is not worth a message.
    if (exists) catalogue.loadMissions(name, LISTED).catch(() => undefined);
  }, [catalogue, exists, name]);

  if (!name && !missionId) {
    return (
      <Placeholder icon="layers" title="No agents yet">
        <p>Once you have an agent, this page shows every word that it is told, and lets you edit it.</p>
      </Placeholder>
    );
  }
  const own = missions.filter(each => each.agent_id === (mission.value?.agent_id ?? agent?.id));
  const others = [...own, ...missions.slice(0, LISTED), other.value].filter(each => each?.id !== missionId);
  const here = { agent: name, mission_id: missionId, stage };
  const onItem = (opened: string) => onTarget({ ...here, item: opened }, 'staying');

  const content = () => {
    const failed = [mission, other].find(each => each.error);
    if (failed?.error)
      return <Failure title="No such mission" message={failed.error} retry={failed.reload} />;
    if (!missionId && !agent)
      return <Failure title="No such agent" message={`There is no agent named ${name}. Choose another.`} />;
    if (missionId && (!mission.value || (compared && compared !== NOW && !other.value))) return <Loading />;
    if (mission.value && compared) return <Comparison mission={mission.value} other={other.value} />;
    return (
      <Received
        key={missionId || `${agent?.id ?? ''} ${stage}`}
        stage={stage}
        agent={agent}
        mission={mission.value}
        item={item}
        onItem={onItem}
        onCompare={() => onTarget({ ...here, compare_with: NOW })}
      />
    );
  };
  return (
    <>
      <div className="timon-injections-choices">
        <SelectField
          label="Agent"
          value={name}
          options={agents.map(each => ({ value: each.name, label: each.name }))}
          onChange={chosen => onTarget({ agent: chosen })}
        />
        <SelectField
          label="Mission"
          value={missionId}
          options={[{ value: '', label: 'A new one, now' }, ...options([...own, mission.value], name)]}
          onChange={chosen => onTarget({ agent: name, mission_id: chosen })}
        />
        {!missionId && agent && (
          <StageChoice
            agent={agent}
            value={stage}
            onChange={chosen => onTarget({ agent: name, stage: chosen })}
          />
        )}
        {missionId && (
          <SelectField
            label="Compare with"
            value={compared}
            options={[
              { value: '', label: 'Nothing' },
              { value: NOW, label: 'A new mission, now' },
              ...options(others, name)
            ]}
            onChange={chosen => onTarget({ ...here, compare_with: chosen })}
          />
        )}
      </div>
      {content()}
    </>
  );
}
