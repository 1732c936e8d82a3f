import type { Backend, Capabilities } from '../../api/generated';
import { Icon } from '../common/buttons';
import { SelectField } from '../common/Field';
import { Fold } from '../common/Fold';
import { titleBesideBadge } from '../common/Header';
import { Problem, Prose } from '../common/states';
import { backendOption } from '../policy/choices';
import { useCatalogue } from '../services';

const ABILITIES: [keyof Capabilities, string][] = [
  ['has_model', 'Answers come from a model'],
  ['files', 'Reads and edits files'],
  ['tools', "Uses Timon's tools and asks questions"],
  ['permission_cards', 'Asks for permission on cards'],
  ['resume', 'Resumes a conversation'],
  ['thinking', 'Has thinking levels'],
  ['limits_reads', 'Can be refused a large read'],
  ['cost', 'Reports cost']
];

function labelOf(backend: Backend): string {
  const { installed, capabilities } = backend;
  return (
    titleBesideBadge(backend) +
    (installed ? '' : ' (not installed)') +
    (capabilities.has_model ? '' : ' (no model)')
  );
}

export function BackendField({ value, onChange }: { value: string; onChange: (backend: string) => void }) {
  const { backends } = useCatalogue();
  const backend = backends.find(candidate => candidate.name === value);
  const options = backends.map(each => backendOption(each, labelOf(each)));
  const hint = backend && (
    <>
      <Prose text={backend.description} />
      <Problem message={backend.forbidden} />
      {!backend.installed && !backend.forbidden && (
        <Problem message={backend.fix ?? 'It is not installed.'} />
      )}
      <Fold summary={<span>What it can do</span>}>
        <ul className="timon-abilities">
          {ABILITIES.map(([key, text]) => (
            <li key={key} data-able={Boolean(backend.capabilities[key])}>
              <span role="img" aria-label={backend.capabilities[key] ? 'Yes' : 'No'}>
                <Icon name={backend.capabilities[key] ? 'check' : 'close'} />
              </span>
              {text}
            </li>
          ))}
        </ul>
      </Fold>
    </>
  );
  return <SelectField label="Backend" value={value} options={options} onChange={onChange} hint={hint} />;
}
