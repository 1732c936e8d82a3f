import { useState } from 'react';

import type { Project, Role } from '../../api/generated';
import { base64Of, type PictureChange, PictureField } from '../agents/PictureField';
import { defaultsIn } from '../agents/roleDefaults';
import { Face, usePicture } from '../common/Avatar';
import { useEdits } from '../common/edits';
import { TextField } from '../common/Field';
import { Fold } from '../common/Fold';
import { RecordForm } from '../common/RecordForm';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { agentsFor, STAGE_OF_ROLE } from '../stages/names';
import { deleteProject } from './actions';
import { asDefaults, type Defaults, DefaultsFields, defaultsOf } from './DefaultsFields';
import { Members } from './Members';
import { AutonomyField, pipelineArguments, PipelineFields, pipelineOf } from './PipelineFields';

export function ProjectForm({ project, onTarget }: { project?: Project } & Pick<PageProps, 'onTarget'>) {
  const services = useServices();
  const { client, catalogue, host } = services;
  const { roles, rootDir } = useCatalogue();
  const [browsed] = useState(() => host.currentFolder?.() ?? rootDir);
  const { name = '', description = '', folder = browsed, base } = project ?? {};
  const form = useEdits({ name, description, folder, base: base ?? '' });
  const pipeline = useEdits(pipelineOf(project));
  const pins = useEdits<Record<string, string>>(
    Object.fromEntries(
      roles.map(role => [role.name, (project?.pinned[role.name] as string | undefined) ?? ''])
    )
  );
  const [defaults, setDefaults] = useState(new Map<string, Defaults>());
  const [picture, setPicture] = useState<PictureChange>();
  const savedPicture = usePicture('project', project);

  const create = async () => {
    const made = await client.call('project.create', {
      ...form.values,
      base: form.changes.base,
      ...pipelineArguments(pipeline.values)
    });
    await catalogue.refresh();
    return { project: made.name };
  };
  const update = async () => {
    const role_defaults = Object.fromEntries(
      [...defaults].map(([role, values]) => [
        role,
        Object.values(values).some(Boolean) ? asDefaults(values) : null
      ])
    );
    const pinned = Object.fromEntries(
      Object.entries(pins.changes).map(([role, agent]) => [role, agent ?? null])
    );
    await client.call('project.update', {
      ...form.changes,
      ...pipelineArguments(pipeline.changes),
      name,
      role_defaults,
      pinned
    });
    if (picture) await client.call('project.picture.set', { project: name, data: base64Of(picture) });
    if (picture === null) await client.call('project.picture.clear', { project: name });
    await catalogue.refresh();
    form.settle();
    pipeline.settle();
    pins.settle();
    setDefaults(last => new Map([...last].filter(([role, values]) => defaults.get(role) !== values)));
    setPicture(last => (last === picture ? undefined : last));
    return undefined;
  };
  const remove = async () => ((await deleteProject(services, name)) ? {} : undefined);

  return (
    <RecordForm
      title={project ? `Project ${name}` : 'New project'}
      isNew={!project}
      changed={form.changed || pipeline.changed || pins.changed || defaults.size > 0 || picture !== undefined}
      lacking={useLacking('agents:manage')}
      save={project ? update : create}
      actions={project ? [{ label: 'Delete…', run: remove }] : []}
      onTarget={onTarget}
    >
      {project ? (
        <PictureField
          face={<Face name={name} source={picture === undefined ? savedPicture : picture} />}
          saved={project.picture !== null}
          change={picture}
          onChange={setPicture}
          hint="Up to 2 MB. Its agents show it unless they have their own."
        />
      ) : (
        <TextField label="Name" code autoFocus placeholder="shop" {...form.bound('name')} />
      )}
      <TextField label="Description" placeholder="Optional" {...form.bound('description')} />
      <TextField label="Folder" code {...form.bound('folder')} />
      <TextField label="Base branch" code placeholder={'The one checked out'} {...form.bound('base')} />
      <AutonomyField form={pipeline} />
      {!project && (
        <Fold summary="Check, set-up and merging">
          <PipelineFields form={pipeline} />
        </Fold>
      )}
      {project && (
        <>
          <h4>Pipeline</h4>
          <PipelineFields form={pipeline} />
          <div>
            <h4>Roles</h4>
            <p className="timon-hint">
              The agent pinned to each, and the defaults of new agents here, which come before the role's own.
            </p>
          </div>
          {roles.map(role => {
            const values = defaults.get(role.name) ?? defaultsOf(defaultsIn(project, role.name));
            return (
              <div key={role.name} className="timon-project-role" role="group" aria-label={role.name}>
                <Pin
                  role={role}
                  project={project}
                  value={pins.values[role.name]}
                  onChange={agent => pins.change({ [role.name]: agent })}
                />
                <Fold
                  summary={
                    <span className="timon-hint">
                      Defaults: {Object.values(values).filter(Boolean).join(', ') || "the role's own"}
                    </span>
                  }
                >
                  <DefaultsFields
                    value={values}
                    change={part => setDefaults(new Map(defaults).set(role.name, { ...values, ...part }))}
                  />
                </Fold>
              </div>
            );
          })}
          <Members agents={project.agents} />
        </>
      )}
    </RecordForm>
  );
}

function Pin(props: { role: Role; project: Project; value?: string; onChange: (agent: string) => void }) {
  const { role, project, value = '' } = props;
  const { agents } = useCatalogue();
  const stage = STAGE_OF_ROLE[role.name];
  const valid = (stage ? agentsFor(agents, stage) : agents).map(agent => agent.name);
  const offered = new Set(['', ...project.agents.filter(name => valid.includes(name)), ...valid, value]);
  return (
    <label>
      <Face {...role} />
      <span className="timon-ellipsis">{role.name}</span>
      <select
        aria-label={`Pinned ${role.name}`}
        value={value}
        onChange={event => props.onChange(event.target.value)}
      >
        {[...offered].map(agent => (
          <option key={agent} value={agent}>
            {agent || 'Nobody pinned'}
          </option>
        ))}
      </select>
    </label>
  );
}
