import { useCallback, useState } from 'react';

import type { Account } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { Copyable } from '../common/CopyButton';
import { Fact } from '../common/Fact';
import { moment } from '../common/format';
import { useLive, useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { attempt, useServices } from '../services';

export function AccountFacts({ account, onAudit }: { account: Account; onAudit: () => void }) {
  const { superadmin, bundle, extra_rights, because, groups, last_seen_at: seen } = account;
  return (
    <dl className="timon-vault-facts">
      <Fact name="Has">{superadmin ? 'Every right' : [bundle, ...extra_rights].join(', ')}</Fact>
      <Fact name="Because">{because.join(', ')}</Fact>
      <Fact name="Hub groups">{groups.join(', ')}</Fact>
      <Fact name="Last visit">{seen && moment(seen)}</Fact>
      <Fact name="Changes">
        <LinkButton needs="history:read" onClick={onAudit}>
          Show in the audit
        </LinkButton>
      </Fact>
    </dl>
  );
}

export function AccountTokens({ name }: { name: string }) {
  const { client } = useServices();
  const tokens = useLive(
    useCallback(() => client.call('account.token.list', { name }), [client, name]),
    'accounts'
  );
  const [label, setLabel] = useState('');
  const [uncopied, setUncopied] = useState<string | null>(null);
  const task = useTask();
  const create = async () => {
    setUncopied((await client.call('account.token.create', { name, label })).token);
    setLabel('');
  };
  return (
    <section className="timon-form" aria-label="Tokens">
      <h4>Tokens</h4>
      <p className="timon-hint">With one, a script, the command line or an MCP client acts as {name}.</p>
      {tokens.value?.map(({ id, label, created_at, issued_by }) => (
        <div key={id} className="timon-row timon-tile">
          <span className="timon-spacer">
            {label || id}{' '}
            <span className="timon-hint">
              made {moment(created_at)} by {issued_by ?? name}
            </span>
          </span>
          <Button onClick={() => task.run(() => client.call('account.token.revoke', { token_id: id }))}>
            Revoke
          </Button>
        </div>
      ))}
      {uncopied ? (
        <div className="timon-new-secrets">
          <p>Copy this now. It is never shown again.</p>
          <Copyable label="Token" text={uncopied} />
          <Button autoFocus onClick={() => setUncopied(null)}>
            I have copied it
          </Button>
        </div>
      ) : (
        <form
          className="timon-inline-form"
          onSubmit={event => {
            event.preventDefault();
            if (!task.busy) task.run(create);
          }}
        >
          <input
            aria-label="What it is for"
            placeholder="What it is for"
            value={label}
            onChange={event => setLabel(event.target.value)}
          />
          <Button type="submit">Make a token</Button>
        </form>
      )}
      <Problem message={task.error ?? tokens.error} />
    </section>
  );
}

export function RemoveAccount({ name, onRemoved }: { name: string; onRemoved: () => void }) {
  const { client, host } = useServices();
  const remove = async () => {
    const body =
      'Its grant and its tokens go. What it owns is kept, and runs no more. If the Hub lets it in again, it is a new visitor.';
    if (!(await host.confirm({ title: `Remove the account ${name}?`, body, action: 'Remove' }))) return;
    await client.call('account.remove', { name });
    onRemoved();
  };
  return (
    <div className="timon-actions">
      <Button onClick={() => attempt(host, remove)}>Remove the account…</Button>
    </div>
  );
}
