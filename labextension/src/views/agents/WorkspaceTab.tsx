import type { Agent } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { CheckField, NumberField, SelectField, TextField } from '../common/Field';
import { PageLink } from '../common/PageLink';
import { Changeable } from '../common/readOnly';
import { lackOf, useMe } from '../common/rights';
import { useServices } from '../services';
import { bound } from './fields';
import type { SavedTabProps } from './tab';

const MEMORY_SCOPES: { value: Agent['memory_scope']; label: string }[] = [
  { value: 'none', label: 'None' },
  { value: 'session', label: 'For one conversation' },
  { value: 'agent', label: 'Its own, across conversations' },
  { value: 'global', label: 'Shared between agents' }
];

export function WorkspaceTab(tab: SavedTabProps) {
  const { host } = useServices();
  const lacking = lackOf(useMe(), { needs: 'agents:manage' });
  const browsed = () => tab.change({ cwd: host.currentFolder?.() ?? tab.settings.cwd });

  return (
    <div className="timon-form">
      <Changeable unless={lacking}>
        <TextField
          label="Working folder"
          code
          hint={
            host.currentFolder && (
              <LinkButton disabled={Boolean(lacking)} title={lacking} onClick={browsed}>
                Use the file browser's folder
              </LinkButton>
            )
          }
          {...bound(tab, 'cwd')}
        />
      </Changeable>
      <CheckField label="Needs a repository" {...bound(tab, 'needs_repository')} />
      <NumberField
        label="Tasks at once"
        min={0}
        max={1000}
        placeholder="No limit of its own"
        hint="How many of the board's tasks it works on at the same time."
        value={String(tab.settings.concurrent_tasks || '')}
        onChange={text => tab.change({ concurrent_tasks: Number(text) })}
      />
      <SelectField
        label="Memory"
        options={MEMORY_SCOPES}
        hint={
          <PageLink page="memory" target={{ agent: tab.agent.name }}>
            See what it remembers
          </PageLink>
        }
        {...bound(tab, 'memory_scope')}
      />
    </div>
  );
}
