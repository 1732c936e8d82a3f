import type { Role } from '../../api/generated';
import { asArguments } from '../agents/settings';
import { Face } from '../common/Avatar';
import { useEdits } from '../common/edits';
import { TextField } from '../common/Field';
import { named } from '../common/named';
import { overtakenWarning, useOvertaken } from '../common/overtaken';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { deleteRole, resetRole } from './actions';
import { ColourField } from './ColourField';
import { DefaultsFields, defaultsOf } from './DefaultsFields';
import { Members } from './Members';

export function RoleForm({ role, onTarget }: { role?: Role } & Pick<PageProps, 'onTarget'>) {
  const services = useServices();
  const { client, catalogue } = services;
  const { name = '', description = '', prompt = '', icon = '', colour = '#607d8b' } = role ?? {};
  const form = useEdits({ name, description, prompt, icon, colour, ...defaultsOf(role) });
  const { values, bound } = form;
  const { overtaken, rebase } = useOvertaken(prompt, values.prompt);

  const save = async () => {
    if (!role && named(catalogue.get().roles, values.name.trim()))
      throw new Error(`A role named ${values.name} exists. Choose another name.`);
    const saved = await client.call('role.put', { ...asArguments(form.changes), name: values.name });
    await catalogue.refresh();
    if (role && form.changes.prompt !== undefined) rebase(saved.prompt);
    form.settle();
    return role ? undefined : { role: saved.name };
  };
  const reset = async () => {
    if (await resetRole(services, name)) form.forget('prompt');
    return undefined;
  };
  const remove = async () => ((await deleteRole(services, name)) ? {} : undefined);
  const promptNote = role?.modified
    ? 'Modified: it no longer follows upgrades.'
    : role?.builtin && 'As shipped: it follows upgrades until you edit it.';
  return (
    <RecordForm
      title={role ? `Role ${name}` : 'New role'}
      isNew={!role}
      changed={form.changed}
      lacking={useLacking('agents:manage')}
      save={save}
      actions={[
        ...(role?.modified ? [{ label: 'Reset the prompt…', run: reset }] : []),
        ...(role && !role.builtin ? [{ label: 'Delete…', run: remove }] : [])
      ]}
      onTarget={onTarget}
    >
      {!role && <TextField label="Name" code autoFocus placeholder="tester" {...bound('name')} />}
      <TextField label="Description" placeholder="Optional" {...bound('description')} />
      <div className="timon-picture timon-role-look">
        <Face {...values} />
        <TextField label="Icon" placeholder="An emoji or a letter" {...bound('icon')} />
        <ColourField {...bound('colour')} />
      </div>
      <TextField
        label="Prompt"
        rows={10}
        code
        hint={`New missions of every agent with this role get it. ${promptNote || ''}`}
        error={overtaken ? overtakenWarning() : undefined}
        {...bound('prompt')}
      />
      <div>
        <h4>Defaults</h4>
        <p className="timon-hint">
          What a new agent with this role starts with. Those that exist keep their own.
        </p>
      </div>
      <DefaultsFields value={values} change={form.change} />
      {role && <Members agents={role.agents} />}
    </RecordForm>
  );
}
