import { useCallback } from 'react';

import { useLoaded } from '../common/hooks';
import { Loading } from '../common/states';
import { Code } from '../markdown/Code';
import { useServices } from '../services';

/** A string in JSON is one in Python too. */
const cellFor = (id: string, agent: string) => `import timon_lab

timon_lab.connect().skills.evaluate(
    ${JSON.stringify(id)},
    agent=${JSON.stringify(agent)},
    cases={
        "A request that needs this skill": True,
        "A request that does not": False,
    },
    descriptions=[None],  # None is its own. Add others to compare.
    runs=3,
)`;

/** An evaluation spends tokens and ends in a plot, so it is run from a notebook. */
export function EvaluationCell({ id }: { id: string }) {
  const { client } = useServices();
  const { value, error } = useLoaded(
    useCallback(() => client.call('skill.recipients', { id }), [client, id])
  );
  if (!value && !error) return <Loading />;
  const agent = value?.find(each => each.mode === 'catalogue')?.agent;
  return (
    <div className="timon-skill-section">
      <p className="timon-hint">
        This cell measures how often an agent reads the skill when it should, and when it should not. Write
        your own requests{agent ? '' : ' and an agent’s name'}, then run it in a notebook. Each run is a
        read-only mission, and spends tokens.
      </p>
      <Code language="python" pieces={[cellFor(id, agent ?? 'AGENT')]} />
    </div>
  );
}
