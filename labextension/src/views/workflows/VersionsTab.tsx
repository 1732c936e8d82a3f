import { useCallback, useState } from 'react';

import type { WorkflowCard, WorkflowVersion } from '../../api/generated';
import { Button } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { Fold } from '../common/Fold';
import { moment } from '../common/format';
import { useLive } from '../common/hooks';
import { Failure, Loading, Placeholder } from '../common/states';
import { Code } from '../markdown/Code';
import { attempt, useServices } from '../services';

export function Secret({ secret, onDone }: { secret: string; onDone: () => void }) {
  return (
    <section className="timon-actions timon-flow-secret" aria-label="Signing secret">
      <span>This secret signs its webhook calls. Copy it now: it is not shown again.</span>
      <code>{secret}</code>
      <CopyButton label="Copy the secret" text={() => secret} />
      <Button onClick={onDone}>Done</Button>
    </section>
  );
}

interface VersionsProps {
  workflow: WorkflowCard;
  lacking: string | undefined;
  onRestored: () => void;
}

export function VersionsTab({ workflow, lacking, onRestored }: VersionsProps) {
  const { client, host } = useServices();
  const name = workflow.id;
  const load = useCallback(() => client.call('workflow.version.list', { name }), [client, name]);
  const { value: versions, error, reload } = useLive(load, 'workflows');
  const [secret, setSecret] = useState<string | null>(null);
  if (error) return <Failure title="The versions cannot be read" message={error} retry={reload} />;
  if (!versions) return <Loading />;
  if (!versions.length) return <Placeholder icon="history" title="It has not been published yet" />;

  const restore = async ({ text, version }: WorkflowVersion) => {
    const body = "The draft's unpublished changes will be lost.";
    const question = { title: `Replace the draft with version ${version}?`, body, action: 'Replace' };
    if (workflow.unpublished && !(await host.confirm(question))) return;
    await client.call('workflow.update', { name, draft: text });
    onRestored();
  };
  const rotate = async () => {
    const body = 'Receivers that check signatures refuse its calls until they have the new one.';
    if (await host.confirm({ title: 'Replace the signing secret?', body, action: 'Replace' }))
      setSecret((await client.call('workflow.rotate', { name })).secret);
  };
  return (
    <>
      <ol className="timon-body timon-runs" aria-label="Versions">
        {versions.map(each => (
          <li key={each.version}>
            <Fold
              summary={
                <>
                  <strong>Version {each.version}</strong>
                  {each.version === workflow.version && <span className="timon-badge">in use</span>}
                  <span className="timon-ellipsis timon-spacer timon-muted">
                    {moment(each.published_at)}, by {each.published_by}
                  </span>
                </>
              }
            >
              <Code language="yaml" pieces={[each.text]} />
              <Button disabled={Boolean(lacking)} onClick={() => attempt(host, () => restore(each))}>
                Copy to the draft
              </Button>
            </Fold>
          </li>
        ))}
      </ol>
      {versions.some(each => /webhook/i.test(each.text)) && (
        <div className="timon-form-foot">
          {secret && <Secret secret={secret} onDone={() => setSecret(null)} />}
          <div className="timon-actions">
            <Button disabled={Boolean(lacking)} onClick={() => attempt(host, rotate)}>
              Replace the signing secret…
            </Button>
          </div>
        </div>
      )}
    </>
  );
}
