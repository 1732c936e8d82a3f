import type { McpServer } from '../../api/generated';
import { Spinner } from '../common/states';
import { STATES } from './wording';

export function State({ state, checking }: { state: McpServer['state']; checking?: boolean }) {
  return (
    <span className="timon-server-state" data-state={checking ? undefined : state}>
      {checking && <Spinner />}
      {checking ? 'checking…' : STATES[state]}
    </span>
  );
}
