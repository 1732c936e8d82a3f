import { Face, ProjectFace } from '../common/Avatar';
import { counted } from '../common/format';
import { named } from '../common/named';
import { moveFocusWithArrows } from '../common/Popover';
import { Split, SplitEntry, SplitGroup } from '../common/Split';
import { Failure, Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { useCatalogue } from '../services';
import { PoleForm } from './PoleForm';
import { ProjectForm } from './ProjectForm';
import { RoleForm } from './RoleForm';
import { TeamForm } from './TeamForm';

/** The page itself goes by ID, which outlasts a rename. */
function sought<T extends { id: string; name: string }>(all: T[], key: string | undefined): T | undefined {
  return all.find(each => each.id === key) ?? named(all, key ?? null);
}

/** Its target is a `role`, a `project`, a `pole`, a `team`, or `new` with one of those words. */
export function RolesPage({ target, onTarget }: PageProps) {
  const { roles, projects, poles, teams } = useCatalogue();
  const list = (
    <div onKeyDown={moveFocusWithArrows}>
      <SplitGroup title="Roles" add="New role" needs="agents:manage" onAdd={() => onTarget({ new: 'role' })}>
        {roles.map(role => (
          <SplitEntry
            key={role.name}
            face={<Face {...role} />}
            title={role.name}
            aside={
              role.modified ? 'modified' : role.agents.length > 0 && counted(role.agents.length, 'agent')
            }
            detail={role.description}
            chosen={role.name === target.role}
            onChoose={() => role.name !== target.role && onTarget({ role: role.name })}
          />
        ))}
      </SplitGroup>
      <SplitGroup
        title="Projects"
        add="New project"
        needs="agents:manage"
        onAdd={() => onTarget({ new: 'project' })}
      >
        {projects.map(project => (
          <SplitEntry
            key={project.name}
            face={<ProjectFace name={project.name} />}
            title={project.name}
            aside={project.agents.length > 0 && counted(project.agents.length, 'agent')}
            detail={project.description || project.folder}
            chosen={project.name === target.project}
            onChoose={() => project.name !== target.project && onTarget({ project: project.name })}
          />
        ))}
        {!projects.length && <p className="timon-hint">No project yet.</p>}
      </SplitGroup>
      <SplitGroup title="Poles" add="New pole" needs="agents:manage" onAdd={() => onTarget({ new: 'pole' })}>
        {poles.map(pole => (
          <SplitEntry
            key={pole.id}
            face={<Face {...pole} />}
            title={pole.name}
            aside={pole.projects.length > 0 && counted(pole.projects.length, 'project')}
            detail={pole.projects.join(', ')}
            chosen={pole === sought(poles, target.pole)}
            onChoose={() => pole.id !== target.pole && onTarget({ pole: pole.id })}
          />
        ))}
        {!poles.length && <p className="timon-hint">No pole yet.</p>}
      </SplitGroup>
      <SplitGroup title="Teams" add="New team" needs="agents:manage" onAdd={() => onTarget({ new: 'team' })}>
        {teams.map(team => (
          <SplitEntry
            key={team.id}
            face={<Face name={team.name} icon="#" />}
            title={team.name}
            aside={team.agents.length > 0 && counted(team.agents.length, 'agent')}
            detail={team.agents.join(', ')}
            chosen={team === sought(teams, target.team)}
            onChoose={() => team.id !== target.team && onTarget({ team: team.id })}
          />
        ))}
        {!teams.length && <p className="timon-hint">No team yet.</p>}
      </SplitGroup>
    </div>
  );
  const chosen = Boolean(target.role ?? target.project ?? target.pole ?? target.team ?? target.new);
  return (
    <Split list={list} chosen={chosen} backLabel="Roles and projects" onBack={() => onTarget({})}>
      <Detail key={JSON.stringify(target)} target={target} onTarget={onTarget} />
    </Split>
  );
}

function Detail({ target, onTarget }: PageProps) {
  const { roles, projects, poles, teams } = useCatalogue();
  const [role, project] = [named(roles, target.role ?? null), named(projects, target.project ?? null)];
  const [pole, team] = [sought(poles, target.pole), sought(teams, target.team)];
  const missing =
    target.role ?? target.project ?? (target.pole && 'This pole') ?? (target.team && 'This team');
  if (role || target.new === 'role') return <RoleForm role={role} onTarget={onTarget} />;
  if (project || target.new === 'project') return <ProjectForm project={project} onTarget={onTarget} />;
  if (pole || target.new === 'pole') return <PoleForm pole={pole} onTarget={onTarget} />;
  if (team || target.new === 'team') return <TeamForm team={team} onTarget={onTarget} />;
  if (missing)
    return <Failure title="Not found" message={`${missing} is not here. It may have been deleted.`} />;
  return (
    <Placeholder icon="people" title="Roles and projects">
      <p>A role gives its agents a prompt, and new ones their model and permissions.</p>
      <p>A project gives its agents a folder and a picture, and can pin one of them to each role.</p>
      <p>A pole groups projects in the agents graph. A team limits whom its agents message.</p>
    </Placeholder>
  );
}
