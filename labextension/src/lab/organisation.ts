import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';

import type { Role, TrashedAgent } from '../api/generated';
import { restoreAgent } from '../views/agents/actions';
import { backUp } from '../views/backups/actions';
import { moment } from '../views/common/format';
import { named } from '../views/common/named';
import {
  deletePole,
  deleteProject,
  deleteRole,
  deleteTeam,
  emptyTrash,
  purgeAgent,
  resetRole
} from '../views/organisation/actions';
import type { Services } from '../views/services';
import { addCommands, type Command, forOneOf, needing } from './commands';
import { askWhich } from './dialogs';
import { IServices } from './tokens';

export const organisationPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:organisation',
  description: 'Commands for roles, projects, poles, teams, backups and the trash.',
  autoStart: true,
  requires: [IServices],
  optional: [ICommandPalette],
  activate(app, services: Services, palette: ICommandPalette | null) {
    const { catalogue, client, host } = services;
    const rolesThat = (fit: (role: Role) => boolean) => () =>
      catalogue
        .get()
        .roles.filter(fit)
        .map(role => role.name);
    const projects = () => catalogue.get().projects.map(project => project.name);
    const poles = () => catalogue.get().poles.map(pole => pole.name);
    const teams = () => catalogue.get().teams.map(team => team.name);
    const forATrashedAgent = (
      title: string,
      run: (services: Services, entry: TrashedAgent) => unknown
    ): Command => ({
      label: `${title}…`,
      async run() {
        const entries = await client.call('agent.trash.list', {});
        if (!entries.length) throw new Error('The trash is empty.');
        // Several can have had the same name.
        const items = entries.map(
          (entry, index) => `${index + 1}. ${entry.name}, deleted ${moment(entry.deleted_at)}`
        );
        const entry = entries[items.indexOf((await askWhich(title, items)) ?? '')];
        if (entry) await run(services, entry);
      }
    });

    addCommands(app, palette, services, {
      'edit-role': forOneOf(
        rolesThat(() => true),
        'Edit a Role',
        role => host.showPage?.('roles', { role })
      ),
      'edit-project': forOneOf(projects, 'Edit a Project', project => host.showPage?.('roles', { project })),
      'edit-pole': forOneOf(poles, 'Edit a Pole', name =>
        host.showPage?.('roles', { pole: named(catalogue.get().poles, name)?.id })
      ),
      'edit-team': forOneOf(teams, 'Edit a Team', name =>
        host.showPage?.('roles', { team: named(catalogue.get().teams, name)?.id })
      ),
      'back-up': { label: 'Back Up Now', needs: 'daemon:manage', run: () => backUp(services) },
      ...needing('agents:manage', {
        'add-column': forOneOf(projects, 'Add a Column to a Board', project =>
          host.showPage?.('board', { project, columns: project })
        ),
        'new-role': { label: 'New Role', run: () => host.showPage?.('roles', { new: 'role' }) },
        'reset-role': forOneOf(
          rolesThat(role => role.modified),
          "Reset a Role's Prompt",
          name => resetRole(services, name)
        ),
        'delete-role': forOneOf(
          rolesThat(role => !role.builtin),
          'Delete a Role',
          name => deleteRole(services, name)
        ),
        'new-project': { label: 'New Project', run: () => host.showPage?.('roles', { new: 'project' }) },
        'delete-project': forOneOf(projects, 'Delete a Project', name => deleteProject(services, name)),
        'new-pole': { label: 'New Pole', run: () => host.showPage?.('roles', { new: 'pole' }) },
        'delete-pole': forOneOf(poles, 'Delete a Pole', name => deletePole(services, name)),
        'new-team': { label: 'New Team', run: () => host.showPage?.('roles', { new: 'team' }) },
        'delete-team': forOneOf(teams, 'Delete a Team', name => deleteTeam(services, name)),
        'restore-agent': forATrashedAgent('Restore a Deleted Agent', restoreAgent),
        'purge-agent': forATrashedAgent('Delete a Trashed Agent for Good', purgeAgent),
        'empty-trash': { label: 'Empty the Agent Trash…', run: () => emptyTrash(services) }
      })
    });
  }
};
