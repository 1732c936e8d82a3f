import type { Pole } from '../../api/generated';
import { useEdits } from '../common/edits';
import { SelectField, TextField } from '../common/Field';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { deletePole } from './actions';
import { ColourField } from './ColourField';
import { MemberPicker, useMembers } from './MemberPicker';
import { projectNames } from './projectNames';

export function PoleForm({ pole, onTarget }: { pole?: Pole } & Pick<PageProps, 'onTarget'>) {
  const services = useServices();
  const { client, catalogue } = services;
  const { agents, projects, poles } = useCatalogue();
  const form = useEdits({
    name: pole?.name ?? '',
    colour: pole?.colour ?? '#1e88e5',
    lead: pole?.lead ?? ''
  });
  const names = projectNames(projects, agents);
  const members = useMembers(pole?.projects ?? [], names);

  const save = async () => {
    const { name: new_name, ...changes } = form.changes;
    const projects = members.changed ? members.chosen : undefined;
    const saved = pole
      ? await client.call('pole.update', { ...changes, name: pole.name, new_name, projects })
      : await client.call('pole.create', { ...form.values, projects });
    await catalogue.refresh();
    form.settle();
    members.settle();
    return pole ? undefined : { pole: saved.id };
  };
  const remove = async () => (pole && (await deletePole(services, pole.name)) ? {} : undefined);
  const elsewhere = (project: string) => poles.find(each => each !== pole && each.projects.includes(project));
  return (
    <RecordForm
      title={pole ? `Pole ${pole.name}` : 'New pole'}
      isNew={!pole}
      changed={form.changed || members.changed}
      lacking={useLacking('agents:manage')}
      save={save}
      actions={pole ? [{ label: 'Delete…', run: remove }] : []}
      onTarget={onTarget}
    >
      <TextField label="Name" autoFocus={!pole} placeholder="Retail" {...form.bound('name')} />
      <div className="timon-role-look">
        <ColourField {...form.bound('colour')} />
      </div>
      <SelectField
        label="Lead"
        hint="It is shown on the pole, and gains no right by it."
        options={[
          { value: '', label: 'Nobody' },
          ...agents.map(({ name }) => ({ value: name, label: name }))
        ]}
        {...form.bound('lead')}
      />
      <MemberPicker
        label="Projects"
        hint="A project is in one pole at most."
        options={names.map(name => ({ name, note: elsewhere(name) && `in ${elsewhere(name)?.name ?? ''}` }))}
        {...members}
      />
    </RecordForm>
  );
}
