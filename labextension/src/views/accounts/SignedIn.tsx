import { PageLink } from '../common/PageLink';
import { useMe } from '../common/rights';

/** Says nothing to the server's owner, who may be its only user. */
export function SignedIn() {
  const me = useMe();
  if (!me || me.account === 'user') return null;
  return (
    <div className="timon-row timon-hint timon-signed-in">
      <span className="timon-ellipsis timon-spacer">Signed in as {me.account}</span>
      <PageLink page="accounts" target={{ tab: 'Rights' }}>
        Your rights
      </PageLink>
    </div>
  );
}
