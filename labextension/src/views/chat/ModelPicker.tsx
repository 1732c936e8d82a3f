import type { Backend } from '../../api/generated';
import { findModel, ModelFields, useModels } from '../agents/ModelFields';
import { Icon } from '../common/buttons';
import { Popover } from '../common/Popover';
import { lackOf, useMe } from '../common/rights';
import { attempt, useServices } from '../services';
import type { ChatSession, ModelChoice } from './session';

export function ModelPicker(props: {
  session: ChatSession;
  backend: Backend;
  choice: ModelChoice;
  owner?: string;
}) {
  const { session, backend, choice } = props;
  const { host } = useServices();
  const { value: models } = useModels(backend);
  const lacking = lackOf(useMe(), { needs: 'missions:run', owner: props.owner });
  if (!backend.capabilities.has_model && !models?.length) {
    return <span className="timon-ellipsis timon-hint">{backend.title}</span>;
  }
  const model = choice.model ? (findModel(models, choice.model)?.title ?? choice.model) : backend.title;
  if (lacking)
    return (
      <span className="timon-ellipsis timon-hint" title={lacking}>
        {model}
      </span>
    );
  const face = (
    <>
      <span className="timon-ellipsis">{[model, choice.thinking].filter(Boolean).join(' · ')}</span>
      <Icon name="caretDown" />
    </>
  );
  return (
    <Popover label="Model and thinking" control="model" className="timon-quiet-button" face={face} worded>
      {() => (
        <div className="timon-form timon-model-picker">
          <ModelFields
            backend={backend}
            choice={choice}
            onChange={next => attempt(host, () => session.choose(next))}
          />
          <div className="timon-hint">For this conversation, from its next message.</div>
        </div>
      )}
    </Popover>
  );
}
