import { BackendField } from '../agents/BackendField';
import { ModelFields } from '../agents/ModelFields';
import type { TabProps } from '../agents/tab';
import { useCatalogue } from '../services';

export function LlmTab({ settings, change }: TabProps) {
  const backend = useCatalogue().backends.find(candidate => candidate.name === settings.backend);
  return (
    <div className="timon-form">
      <BackendField
        value={settings.backend}
        onChange={name => change({ backend: name, model: '', thinking: '' })}
      />
      {backend && (
        <ModelFields
          backend={backend}
          choice={{ model: settings.model, thinking: settings.thinking }}
          onChange={change}
        />
      )}
    </div>
  );
}
