import { SelectField } from '../common/Field';
import { useLacking } from '../common/rights';
import type { PageProps } from '../page';
import { useCatalogue } from '../services';
import { Compose } from './Compose';
import { Messages } from './Messages';
import { PluginMessages } from './PluginMessages';

export function InboxPage({ target, onTarget }: PageProps) {
  const { agents } = useCatalogue();
  // By ID too, so that the page stays with an agent that is renamed.
  const agent =
    agents.find(each => each.id === target.agent || each.name === target.agent) ??
    agents.find(each => each.main);
  const lacking = useLacking('missions:run');
  if (!agent) return null;
  return (
    <div className="timon-body">
      <div className="timon-page timon-inbox" key={agent.id}>
        <div className="timon-form">
          <SelectField
            label="Inbox of"
            value={agent.id}
            options={agents.map(({ id, name, main }) => ({
              value: id,
              label: main ? `${name} (main)` : name
            }))}
            onChange={id => onTarget({ agent: id })}
          />
          <Compose to={agent.name} lacking={lacking} />
        </div>
        <Messages title="Its replies to you" sender={agent.name} lacking={lacking} />
        <Messages title="Messages" agent={agent.name} lacking={lacking} />
        <PluginMessages />
      </div>
    </div>
  );
}
