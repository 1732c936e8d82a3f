import type { ReactNode } from 'react';

import { Header } from '../common/Header';
import { lackOf, useMe } from '../common/rights';
import { Placeholder } from '../common/states';
import { TabList } from '../common/TabList';
import type { PageProps } from '../page';
import { AuditTab } from './AuditTab';
import { Holders } from './Holders';
import { RightsTab } from './RightsTab';

const TABS = ['Accounts', 'Groups', 'Rights', 'Audit'] as const;
type Tab = (typeof TABS)[number];
const NEEDS: Partial<Record<Tab, string>> = {
  Accounts: 'accounts:manage',
  Groups: 'accounts:manage',
  Audit: 'history:read'
};

/** The target is a `tab`, with the `name` of an account or a group, or `new`. */
export function AccountsPage(page: PageProps) {
  const me = useMe();
  const open = (tab: Tab) => !lackOf(me, { needs: NEEDS[tab] });
  const tab = TABS.find(each => each === page.target.tab) ?? TABS.find(open) ?? 'Rights';
  const views: Record<Tab, ReactNode> = {
    Accounts: <Holders kind="account" {...page} />,
    Groups: <Holders kind="group" {...page} />,
    Rights: <RightsTab />,
    Audit: <AuditTab account={page.target.name} />
  };
  return (
    <div className="timon-view">
      <Header title="Accounts">
        <span className="timon-hint">
          You are <strong>{me?.account}</strong>
          {me?.superadmin && ', a superadmin'}.
        </span>
      </Header>
      <TabList
        label="Accounts and rights"
        tabs={TABS}
        chosen={tab}
        onChoose={tab => page.onTarget({ tab })}
      />
      <div key={tab} className="timon-view" role="tabpanel" aria-label={tab}>
        {open(tab) ? (
          views[tab]
        ) : (
          <Placeholder icon="lock" title={tab}>
            <p>{lackOf(me, { needs: NEEDS[tab] })}</p>
          </Placeholder>
        )}
      </div>
    </div>
  );
}
