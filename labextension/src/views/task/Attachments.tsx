import type { Task } from '../../api/generated';
import { readAttachment } from '../chat/files';
import { Icon, IconButton, LinkButton } from '../common/buttons';
import { chooseFiles } from '../common/chooseFiles';
import { download } from '../common/download';
import { useTask } from '../common/hooks';
import { lackOf, useMe } from '../common/rights';
import { Problem, Spinner } from '../common/states';
import { useServices } from '../services';

const LARGEST_MB = 20;

export function Attachments({ task, readOnly }: { task: Task; readOnly: boolean }) {
  const { client, host } = useServices();
  const { busy, error, run } = useTask();
  const task_id = task.id;
  const notTheirs = lackOf(useMe(), task);
  const add = async () => {
    for (const file of await chooseFiles('', true)) {
      if (file.size > LARGEST_MB * 1e6)
        throw new Error(`${file.name} is over ${LARGEST_MB} MB. Name its path in the description instead.`);
      const body = 'The task has an attachment of that name.';
      const replacing = { title: `Replace ${file.name}?`, body, action: 'Replace' };
      if (task.attachments.includes(file.name) && !(await host.confirm(replacing))) continue;
      const { name, data } = await readAttachment(file);
      await client.call('task.file.put', { task_id, name, data: data ?? '' });
    }
  };
  const save = async (name: string) => {
    const { data } = await client.call('task.file.get', { task_id, name });
    const bytes = Uint8Array.from(atob(data), character => character.charCodeAt(0));
    download(name, bytes, 'application/octet-stream');
  };
  const remove = async (name: string) => {
    const body = 'Timon keeps no copy of it.';
    if (await host.confirm({ title: `Remove ${name}?`, body, action: 'Remove' }))
      await client.call('task.file.rm', { task_id, name });
  };
  return (
    <>
      <div className="timon-chips" role="group" aria-label="Attachments">
        {task.attachments.map(name => (
          <span key={name} className="timon-chip">
            <Icon name="file" />
            <LinkButton title={`Download ${name}`} onClick={() => run(() => save(name))}>
              {name}
            </LinkButton>
            {!readOnly && (
              <IconButton
                icon="close"
                owner={task.owner}
                label={`Remove ${name}`}
                onClick={() => run(() => remove(name))}
              />
            )}
          </span>
        ))}
        {!readOnly && (
          <button
            type="button"
            className="timon-quiet-button"
            disabled={Boolean(notTheirs)}
            title={notTheirs}
            onClick={() => run(add)}
          >
            {busy ? <Spinner /> : <Icon name="attach" />}
            Attach a file…
          </button>
        )}
      </div>
      <Problem message={error} />
    </>
  );
}
