import { useCallback } from 'react';

import type { Account, Allowance } from '../../api/generated';
import { IconButton } from '../common/buttons';
import { counted } from '../common/format';
import { useLive } from '../common/hooks';
import { Listing } from '../common/Listing';
import { Split, SplitEntry } from '../common/Split';
import { Loading, Placeholder } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { AccountFacts, AccountTokens, RemoveAccount } from './AccountDetail';
import { GrantForm } from './GrantForm';

const WORDS = {
  account: {
    tab: 'Accounts',
    add: 'Add an account',
    intro: 'Each person whom JupyterHub lets into this server is an account, with missions of their own.'
  },
  group: {
    tab: 'Groups',
    add: 'Add a group',
    intro: 'What a JupyterHub group is given, each of its members has. The Hub decides who they are.'
  }
};

function worded(bundle: string, rights: string[]): string {
  return rights.length ? `${bundle} + ${rights.length}` : bundle;
}

function groupEntry(name: string, accounts: Account[], grants: Allowance[]) {
  const members = accounts.filter(each => each.groups.includes(name)).map(each => each.name);
  const given = grants.filter(each => each.name === name).map(each => worded(each.bundle, each.rights));
  const detail = members.length
    ? `${counted(members.length, 'member')}: ${members.join(', ')}`
    : 'No member has visited';
  return { name, aside: given.join(', '), detail };
}

function accountEntry({ name, superadmin, bundle, extra_rights, because }: Account) {
  return {
    name,
    aside: superadmin ? 'superadmin' : worded(bundle, extra_rights),
    detail: because.join(', ')
  };
}

type HoldersProps = PageProps & { kind: Allowance['kind'] };

/** Accounts or Hub groups, beside what the chosen one was given. */
export function Holders(props: HoldersProps) {
  const { client } = useServices();
  const loaded = useLive(
    useCallback(
      () => Promise.all([client.call('account.list', {}), client.call('account.grants', {})]),
      [client]
    ),
    'accounts'
  );
  return (
    <Listing loaded={loaded} failure={`${WORDS[props.kind].tab} cannot be listed`}>
      {value => <Listed {...props} value={value} pending={loaded.pending} />}
    </Listing>
  );
}

function Listed({
  kind,
  target,
  onTarget,
  value,
  pending
}: HoldersProps & { value: [Account[], Allowance[]]; pending: boolean }) {
  const { tab, add, intro } = WORDS[kind];

  const [accounts, grants] = [value[0], value[1].filter(each => each.kind === kind)];
  const groups = new Set([...grants.map(each => each.name), ...accounts.flatMap(each => each.groups)]);
  const entries =
    kind === 'account'
      ? accounts.map(accountEntry)
      : [...groups].sort().map(name => groupEntry(name, accounts, grants));
  const chosen = entries.find(each => each.name === target.name)?.name;
  const account = kind === 'account' ? accounts.find(each => each.name === chosen) : undefined;
  const list = (
    <section aria-label={tab}>
      <div className="timon-section-head timon-holders-head">
        <span className="timon-hint">{counted(entries.length, kind)}</span>
        <IconButton icon="add" label={add} onClick={() => onTarget({ tab, new: kind })} />
      </div>
      {entries.map(({ name, ...entry }) => (
        <SplitEntry
          key={name}
          title={name}
          {...entry}
          chosen={name === chosen}
          onChoose={() => onTarget({ tab, name })}
        />
      ))}
    </section>
  );
  const detail = () => {
    if (target.name && !chosen && pending) return <Loading />;
    if (!chosen && !target.new)
      return (
        <Placeholder icon="people" title={tab}>
          <p>{intro}</p>
        </Placeholder>
      );
    return (
      <div key={chosen} className="timon-body">
        <div className="timon-page timon-holder">
          <div className="timon-form">
            <h3>{chosen ?? add}</h3>
            {account && (
              <AccountFacts account={account} onAudit={() => onTarget({ tab: 'Audit', name: chosen })} />
            )}
            {!account?.superadmin && (
              <GrantForm
                kind={kind}
                name={chosen}
                grants={grants}
                onAdded={name => onTarget({ tab, name }, 'staying')}
              />
            )}
          </div>
          {account && <AccountTokens name={account.name} />}
          {account && account.name !== 'user' && (
            <RemoveAccount name={account.name} onRemoved={() => onTarget({ tab }, 'staying')} />
          )}
        </div>
      </div>
    );
  };
  return (
    <Split
      list={list}
      chosen={Boolean(chosen ?? target.new)}
      backLabel={tab}
      onBack={() => onTarget({ tab })}
    >
      {detail()}
    </Split>
  );
}
