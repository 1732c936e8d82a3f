import { SelectField } from '../common/Field';
import { named } from '../common/named';
import { useCatalogue } from '../services';
import { agentsFor } from '../stages/names';

/** By stage. An empty name is the column's own agent. */
export type ColumnAgents = Record<string, string>;

/** A task's own agent for each column of its project that runs one. */
export function ColumnAgentFields(props: {
  project: string | null;
  value: ColumnAgents;
  onChange: (value: ColumnAgents) => void;
}) {
  const { agents, projects } = useCatalogue();
  const columns = named(projects, props.project)?.columns.filter(column => column.runs_agent) ?? [];
  return columns.map(({ name, stage, agent }) => (
    <SelectField
      key={stage}
      label={`Agent in ${name}`}
      value={props.value[stage] ?? ''}
      options={[
        { value: '', label: agent ? `The column's (${agent})` : 'None' },
        ...agentsFor(agents, stage).map(each => ({ value: each.name, label: each.name }))
      ]}
      onChange={chosen => props.onChange({ ...props.value, [stage]: chosen })}
    />
  ));
}
