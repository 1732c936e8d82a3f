import type { ImportedAgent, References, TrashedAgent } from '../../api/generated';
import { messageOf } from '../../api/transport';
import { chooseFiles } from '../common/chooseFiles';
import { download } from '../common/download';
import { counted } from '../common/format';
import type { MenuItem } from '../common/Popover';
import type { Services } from '../services';

const NAME_LENGTH = 64;
export const OF_THE_LIBRARY = 'This agent comes from the operator’s library. Duplicate it to make changes.';

function freeName({ catalogue }: Services, name: string, suffix: string): string {
  const taken = new Set(catalogue.get().agents.map(agent => agent.name));
  for (let number = 1; ; number++) {
    const end = number > 1 ? `-${suffix}-${number}` : `-${suffix}`;
    const free = name.slice(0, NAME_LENGTH - end.length) + end;
    if (!taken.has(free)) return free;
  }
}

export async function renameAgent(services: Services, name: string): Promise<void> {
  const { catalogue, host } = services;
  await host.askName({
    title: `Rename ${name}`,
    body: 'Its docs, memory and conversations stay with it, and all that names it follows.',
    action: 'Rename',
    initial: name,
    current: name,
    async apply(new_name) {
      if (new_name !== name) await saveName(services, name, new_name);
      await catalogue.refresh();
    }
  });
}

export async function saveName({ client, host }: Services, name: string, new_name: string): Promise<void> {
  const { triggers_to_check: doubtful } = await client.call('agent.rename', { name, new_name });
  if (doubtful.length)
    host.notify?.(`These triggers have a filter that may still look for ${name}: ${doubtful.join(', ')}.`, {
      label: 'Open',
      run: () => host.showPage?.('triggers', { item: doubtful[0] })
    });
}

export async function duplicateAgent(services: Services, name: string): Promise<void> {
  const { client, catalogue, host } = services;
  await host.askName({
    title: `Duplicate ${name}`,
    body: 'The copy gets its settings, docs, stages, skills and MCP servers, but no memory or conversations.',
    action: 'Duplicate',
    initial: freeName(services, name, 'copy'),
    async apply(new_name) {
      await client.call('agent.duplicate', { name, new_name });
      await catalogue.refresh();
      host.notify?.(`${new_name} is a copy of ${name}.`, {
        label: 'Edit',
        run: () => host.editAgent?.(new_name)
      });
    }
  });
}

export async function exportAgent({ client, host }: Services, name: string): Promise<void> {
  const { file_name, text, notes } = await client.call('agent.export', { names: [name] });
  download(file_name, text, 'application/json');
  if (notes.length) await host.inform?.(`Exported ${name}`, notes);
}

async function importFile({ client, host }: Services, file: File): Promise<ImportedAgent[]> {
  const text = { [file.name]: await file.text() };
  const plan = (cwd?: string) => client.call('agent.import', { text, cwd, dry_run: true });
  let cwd: string | undefined;
  const planned = await plan().catch(async (refusal: unknown) => {
    // An export from another machine names a folder that this one lacks.
    cwd = host.currentFolder?.();
    const possible = await plan(cwd).catch(() => Promise.reject(refusal as Error));
    const body = `The working folder in ${file.name} cannot be used here. The file browser's is ${cwd ?? ''}.`;
    const agreed = await host.confirm({ title: "Use the file browser's folder?", body, action: 'Use it' });
    return agreed ? possible : null;
  });
  if (!planned) return [];
  const replaced = planned.filter(agent => agent.replaced).map(agent => agent.name);
  const question = {
    title: `Replace ${replaced.length > 3 ? counted(replaced.length, 'agent') : replaced.join(', ')}?`,
    body: `${file.name} has the same names. The settings and docs that it replaces stay in the history.`,
    action: 'Replace'
  };
  if (replaced.length && !(await host.confirm(question))) return [];
  return client.call('agent.import', { text, cwd });
}

export async function importAgents(services: Services): Promise<void> {
  const { host } = services;
  for (const file of await chooseFiles('.json,application/json', true)) {
    const imported = await importFile(services, file).catch((error: unknown) => {
      host.reportError(messageOf(error));
      return [];
    });
    const [first] = imported;
    if (!first) continue;
    const what = imported.length > 1 ? counted(imported.length, 'agent') : first.name;
    const notes = imported.flatMap(({ name, notes }) => notes.map(note => `${name}: ${note}`));
    if (notes.length) await host.inform?.(`Imported ${what}`, notes);
    else host.notify?.(`Imported ${what}.`, { label: 'Edit', run: () => host.editAgent?.(first.name) });
  }
}

function consequences(references: References): string {
  const { templates, reports, listed_by, pinned_in, tasks, missions, running_missions, trash_days } =
    references;
  const naming = [
    [templates, counted(templates.length, 'Multichat template')],
    [reports, `the reporting line of ${counted(reports.length, 'agent')}`],
    [listed_by, `the hand-set list of ${counted(listed_by.length, 'agent')}`],
    [references.columns, counted(references.columns.length, 'board column')],
    [references.pipelines, counted(references.pipelines.length, 'pipeline')],
    [references.workflows, counted(references.workflows.length, 'workflow')],
    [references.automations, `${references.automations.length} of the routines and triggers`],
    [pinned_in, `a pinned role in ${counted(pinned_in.length, 'project')}`]
  ] as const;
  const found = naming.flatMap(([names, phrase]) => (names.length ? [phrase] : []));
  if (tasks > 0) found.push(counted(tasks, 'open task'));
  return [
    `Its settings, docs, memory and checked skills stay in the trash for ${counted(trash_days, 'day')}.`,
    found.length ? `It is named by ${new Intl.ListFormat('en').format(found)}.` : 'Nothing else names it.',
    tasks > 0 && 'A task that needs it is blocked until you restore it or reassign the task.',
    running_missions > 0 && `This ends ${counted(running_missions, 'running mission')}.`,
    missions > 0 && `The history keeps its ${counted(missions, 'mission')}.`
  ]
    .filter(Boolean)
    .join(' ');
}

/** Says whether it was deleted. */
export async function deleteAgent(services: Services, name: string): Promise<boolean> {
  const { client, catalogue, host } = services;
  const { id = name, main } = catalogue.get().agents.find(agent => agent.name === name) ?? {};
  if (main)
    throw new Error(`${name} holds the main seat. First choose "Set as main" on another orchestrator.`);
  const body = consequences(await client.call('agent.references', { name }));
  if (!(await host.confirm({ title: `Delete ${name}?`, body, action: 'Delete' }))) return false;
  await client.call('agent.delete', { name });
  host.notify?.(`${name} is in the trash.`, {
    label: 'Restore',
    run: () => restoreAgent(services, { id, name })
  });
  return true;
}

export async function restoreAgent(
  services: Services,
  { id, name }: Pick<TrashedAgent, 'id' | 'name'>
): Promise<void> {
  const { client, catalogue, host } = services;
  const restore = async (new_name?: string) => {
    const agent = await client.call('agent.trash.restore', { agent: id, new_name });
    host.notify?.(`${agent.name} is back.`, { label: 'Edit', run: () => host.editAgent?.(agent.name) });
  };
  await catalogue.refresh();
  if (catalogue.get().agents.every(agent => agent.name !== name)) return restore();
  await host.askName({
    title: `Restore ${name}`,
    body: `Another agent is named ${name} now, so this one needs a new name.`,
    action: 'Restore',
    initial: freeName(services, name, 'restored'),
    apply: restore
  });
}

export async function setAsMain({ client, catalogue, host }: Services, agent: string): Promise<void> {
  const former = await client.call('agent.main.get', {});
  await client.call('agent.main.set', { agent });
  await catalogue.refresh();
  host.notify?.(`${agent} is the main orchestrator, and receives recaps and notifications.`, {
    label: 'Undo',
    run: () => client.call('agent.main.set', { agent: former.name })
  });
}

/** What can be done with an agent, for its menu in the list and in the editor. */
export function agentActions(
  services: Services,
  name: string,
  lacking: string | undefined,
  onDeleted?: () => void
): MenuItem[] {
  const remove = async () => (await deleteAgent(services, name)) && onDeleted?.();
  const agent = services.catalogue.get().agents.find(each => each.name === name);
  const fixed = agent?.library ? OF_THE_LIBRARY : lacking;
  const { host } = services;
  const pages = host.showPage
    ? [
        { label: 'Show its inbox', run: () => host.showPage?.('inbox', { agent: agent?.id }) },
        { label: 'Show its injections', run: () => host.showPage?.('injections', { agent: name }) },
        { label: 'Show in the graph', run: () => host.showPage?.('graph', { agent: name }) }
      ]
    : [];
  return [
    ...pages,
    {
      label: 'Rename…',
      run: () => renameAgent(services, name),
      lacking: fixed,
      startsGroup: pages.length > 0
    },
    { label: 'Duplicate…', run: () => duplicateAgent(services, name), lacking },
    { label: 'Export', run: () => exportAgent(services, name) },
    { label: 'Set as main', run: () => setAsMain(services, name), lacking, disabled: agent?.main },
    { label: 'Delete…', run: remove, lacking: fixed, startsGroup: true }
  ];
}
