import { type FormEvent, useCallback, useEffect, useState } from 'react';

import type { Workflow, WorkflowCard } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { TextField } from '../common/Field';
import { useLive, useTask } from '../common/hooks';
import { savedByKey } from '../common/keys';
import { Failure, Loading, Problem } from '../common/states';
import { useUnsavedChanges } from '../common/unsaved';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { DraftEditor } from './DraftEditor';
import { EXAMPLE } from './example';
import { Secret } from './VersionsTab';

type Shared = Pick<PageProps, 'onTarget'> & { lacking: string | undefined };

export function NewWorkflow({ onTarget, lacking }: Shared) {
  const { client } = useServices();
  const [name, setName] = useState('');
  const [draft, setDraft] = useState(EXAMPLE);
  const task = useTask();
  useUnsavedChanges(draft !== EXAMPLE);
  const create = (event: FormEvent) => {
    event.preventDefault();
    if (task.busy) return;
    task.run(async () => {
      const { id } = await client.call('workflow.create', { name, draft });
      onTarget({ item: id }, 'staying');
    });
  };
  return (
    <form className="timon-view" aria-label="New workflow" onSubmit={create}>
      <div className="timon-flow-name">
        <TextField label="Name" placeholder="nightly-check" autoFocus code value={name} onChange={setName} />
      </div>
      <DraftEditor text={draft} readOnly={false} onChange={setDraft} />
      <div className="timon-form-foot">
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={Boolean(lacking)}>
            Create
          </Button>
          <span className="timon-hint">{lacking ?? 'It runs only once you have published it.'}</span>
        </div>
      </div>
    </form>
  );
}

export function DraftTab({ workflow: { id }, ...shared }: Shared & { workflow: WorkflowCard }) {
  const { client } = useServices();
  const load = useCallback(() => client.call('workflow.get', { name: id }), [client, id]);
  const { value, error, reload } = useLive(load, 'workflows');
  const [saved, setSaved] = useState<Workflow>();
  // A failed read must not take the text away, nor a slow one undo a save.
  useEffect(
    () => setSaved(last => (value && value.revision >= (last?.revision ?? 0) ? value : last)),
    [value]
  );
  if (saved) return <Draft saved={saved} onSaved={setSaved} {...shared} />;
  return error ? <Failure title="The draft cannot be read" message={error} retry={reload} /> : <Loading />;
}

function Draft(props: Shared & { saved: Workflow; onSaved: (saved: Workflow) => void }) {
  const { saved, lacking } = props;
  const { client, host } = useServices();
  /** What has been typed, and the revision that it started from. */
  const [edit, setEdit] = useState<{ text: string; revision: number } | null>(null);
  const [secret, setSecret] = useState<string | null>(null);
  const task = useTask();
  if (edit?.text === saved.draft) setEdit(null);
  useUnsavedChanges(edit !== null);
  const name = saved.id;
  const overtaken = edit !== null && edit.revision !== saved.revision && !task.busy;

  const save = async (revision = edit?.revision) => {
    if (!edit) return saved;
    const result = await client.call('workflow.update', { name, draft: edit.text, revision });
    props.onSaved(result);
    setEdit(last => (last && last.text !== edit.text ? { ...last, revision: result.revision } : null));
    return result;
  };
  const publish = async () => {
    const published = await client.call('workflow.publish', { name, revision: (await save()).revision });
    if (published.secret) setSecret(published.secret);
  };
  const remove = async () => {
    const body = 'Its versions, runs and executed notebooks go with it. Its tasks and missions stay.';
    if (!(await host.confirm({ title: `Delete the workflow ${saved.name}?`, body, action: 'Delete' })))
      return;
    await client.call('workflow.delete', { name });
    props.onTarget({}, 'staying');
  };
  const run = (action: () => Promise<unknown>) => () => {
    if (!task.busy) task.run(action);
  };
  const standing = saved.version
    ? `Runs use version ${saved.version}${saved.unpublished || edit ? ', without these changes' : ''}.`
    : 'Not published yet.';
  const author =
    saved.unpublished && saved.edited_by !== saved.owner && ` Last edited by ${saved.edited_by}.`;
  return (
    <div className="timon-view" data-lm-suppress-shortcuts="true" {...savedByKey(run(save))}>
      <DraftEditor
        name={name}
        text={edit?.text ?? saved.draft}
        readOnly={Boolean(lacking)}
        onChange={text => setEdit(last => ({ text, revision: last?.revision ?? saved.revision }))}
      />
      <div className="timon-form-foot">
        {secret && <Secret secret={secret} onDone={() => setSecret(null)} />}
        {overtaken ? (
          <Problem message={`${saved.edited_by} changed the draft while you were editing it.`}>
            <LinkButton onClick={run(() => save(saved.revision))}>Save mine over it</LinkButton> or{' '}
            <LinkButton onClick={() => setEdit(null)}>drop mine</LinkButton>.
          </Problem>
        ) : (
          <Problem message={task.error} />
        )}
        <div className="timon-actions">
          <Button
            look="primary"
            disabled={Boolean(lacking) || !(edit ?? saved.unpublished)}
            onClick={run(publish)}
          >
            Publish
          </Button>
          <Button disabled={!edit} onClick={run(save)}>
            Save draft
          </Button>
          <span className="timon-hint timon-draft-standing" role="status">
            {lacking ?? standing}
            {author}
            {saved.draft.includes('.ipynb') && ` Notebooks are in ${saved.folder}.`}
          </span>
          <Button disabled={Boolean(lacking)} onClick={run(remove)}>
            Delete…
          </Button>
        </div>
      </div>
    </div>
  );
}
