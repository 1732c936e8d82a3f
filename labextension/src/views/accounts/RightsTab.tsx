import { Icon } from '../common/buttons';
import { capitalised } from '../common/format';
import { useMe } from '../common/rights';
import { Failure, Loading, Prose } from '../common/states';
import { useRights } from './useRights';

const BUNDLES = ['admin', 'developer', 'viewer'] as const;

function Held({ held }: { held: boolean }) {
  return (
    <td data-tick aria-label={held ? 'yes' : 'no'}>
      {held && <Icon name="check" />}
    </td>
  );
}

export function RightsTab() {
  const { value: rights, error, reload } = useRights();
  const me = useMe();
  if (error) return <Failure title="The rights cannot be listed" message={error} retry={reload} />;
  if (!rights) return <Loading />;
  return (
    <div className="timon-body" tabIndex={0}>
      <table className="timon-ledger timon-rights" aria-label="Rights and bundles">
        <thead>
          <tr>
            <th>Right</th>
            <th>Allows</th>
            {['you', ...BUNDLES].map(name => (
              <th key={name} data-tick>
                {capitalised(name)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rights.map(({ name, allows, bundles }) => (
            <tr key={name}>
              <th scope="row">
                <code>{name}</code>
              </th>
              <td>
                <Prose text={allows} />
              </td>
              <Held held={me?.rights.includes(name) ?? false} />
              {BUNDLES.map(bundle => (
                <Held key={bundle} held={bundles.includes(bundle)} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
