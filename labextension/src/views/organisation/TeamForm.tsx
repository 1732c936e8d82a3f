import type { Team } from '../../api/generated';
import { useEdits } from '../common/edits';
import { TextField } from '../common/Field';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { deleteTeam } from './actions';
import { MemberPicker, useMembers } from './MemberPicker';

export function TeamForm({ team, onTarget }: { team?: Team } & Pick<PageProps, 'onTarget'>) {
  const services = useServices();
  const { client, catalogue } = services;
  const { agents } = useCatalogue();
  const form = useEdits({ name: team?.name ?? '' });
  const members = useMembers(
    team?.agents ?? [],
    agents.map(agent => agent.name)
  );

  const save = async () => {
    const { name } = form.values;
    const saved = team
      ? await client.call('team.update', { name: team.name, new_name: name, agents: members.chosen })
      : await client.call('team.create', { name, agents: members.chosen });
    await catalogue.refresh();
    form.settle();
    members.settle();
    return team ? undefined : { team: saved.id };
  };
  const remove = async () => (team && (await deleteTeam(services, team.name)) ? {} : undefined);
  return (
    <RecordForm
      title={team ? `Team ${team.name}` : 'New team'}
      isNew={!team}
      changed={form.changed || members.changed}
      lacking={useLacking('agents:manage')}
      save={save}
      actions={team ? [{ label: 'Delete…', run: remove }] : []}
      onTarget={onTarget}
    >
      <TextField label="Name" autoFocus={!team} placeholder="checkout" {...form.bound('name')} />
      <MemberPicker
        label="Agents"
        hint="Each messages only its teams, its lead and the main orchestrator. Who hands work to whom does not change."
        options={agents.map(({ name, role }) => ({ name, note: role }))}
        {...members}
      />
    </RecordForm>
  );
}
