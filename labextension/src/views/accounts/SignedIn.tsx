import { LinkButton } from '../common/buttons';
import { useMe } from '../common/rights';
import { attempt, useServices } from '../services';

/** Says nothing to the server's owner, who may be its only user. */
export function SignedIn() {
  const { host } = useServices();
  const me = useMe();
  if (!me || me.account === 'user') return null;
  return (
    <div className="timon-row timon-hint timon-signed-in">
      <span className="timon-ellipsis timon-spacer">Signed in as {me.account}</span>
      <LinkButton onClick={() => attempt(host, () => host.showPage?.('accounts', { tab: 'Rights' }))}>
        Your rights
      </LinkButton>
    </div>
  );
}
