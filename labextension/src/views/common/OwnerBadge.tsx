import { useMe } from './rights';

/** Marks what belongs to another account. */
export function OwnerBadge({ owner }: { owner: string | undefined }) {
  const me = useMe();
  if (!owner || !me || owner === me.account || owner === 'system') return null;
  return (
    <span className="timon-badge timon-owner" title={`This belongs to the account ${owner}.`}>
      {owner === 'user' ? 'server’s owner' : owner}
    </span>
  );
}
