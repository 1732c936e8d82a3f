import { useCallback, useState } from 'react';

import type { Agent } from '../../api/generated';
import { usePendingSave } from '../agents/tab';
import { SelectField } from '../common/Field';
import { useCatalogue, useServices } from '../services';

/** For a new agent's form. Nothing shows until some board has a column. */
export function ColumnChoice({ project: own }: { project: string }) {
  const { client } = useServices();
  const [chosen, setChosen] = useState('');
  const options = useCatalogue()
    .projects.toSorted((a, b) => Number(b.name === own) - Number(a.name === own))
    .flatMap(({ name: project, columns }) =>
      columns.map(({ name, stage, agent }) => ({
        value: JSON.stringify([project, stage]),
        label: `${name}, in ${project}${agent ? ` (in place of ${agent})` : ''}`
      }))
    );
  const save = useCallback(
    (agent: Agent) => {
      const [project, name] = JSON.parse(chosen) as [string, string];
      return client.call('column.update', { project, name, agent: agent.name });
    },
    [client, chosen]
  );
  usePendingSave(chosen ? save : null);
  if (!options.length) return null;
  return (
    <SelectField
      label="Use it in a column"
      hint="It then runs on each task that enters that column."
      value={chosen}
      options={[{ value: '', label: 'No' }, ...options]}
      onChange={setChosen}
    />
  );
}
