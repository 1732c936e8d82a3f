import type { Budget } from '../../api/generated';
import { budgetInWords } from '../budgets/measures';
import { Header } from '../common/Header';
import { Failure, Loading, Placeholder, Problem, Prose } from '../common/states';
import { useCatalogue, useServices } from '../services';

function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(', ') || 'none';
  if (typeof value === 'number') return value.toLocaleString('en');
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  return inWords(Object.entries(value).map(([key, each]) => `${key}: ${inWords(each)}`));
}

export function PolicyPage() {
  const { catalogue } = useServices();
  const { policy, error } = useCatalogue();
  if (!policy && error)
    return <Failure title="The policy cannot be read" message={error} retry={() => catalogue.reset()} />;
  if (!policy) return <Loading />;
  return (
    <>
      <Header title="The operator’s policy" />
      <div className="timon-body" tabIndex={0}>
        <div className="timon-page">
          {policy.library_problems.length > 0 && (
            <section className="timon-form" aria-label="Left out of the library">
              <h3>Left out of the library</h3>
              {policy.library_problems.map(problem => (
                <Problem key={problem} message={problem} />
              ))}
            </section>
          )}
          {policy.settings.length > 0 ? (
            <section className="timon-form" aria-label="Limits">
              <h3>Limits</h3>
              <p className="timon-hint">
                These hold for everyone, and cannot be changed from Timon.
                {policy.files.length > 0 && ` They come from ${policy.files.join(', ')}.`}
              </p>
              <ul className="timon-form">
                {policy.settings.map(({ name, value, meaning }) => (
                  <li key={name} className="timon-tile" aria-label={name}>
                    <div>
                      <code>{name}</code>{' '}
                      <strong>
                        {name.endsWith('_budget') ? budgetInWords(value as Budget) : inWords(value)}
                      </strong>
                    </div>
                    <div className="timon-hint">
                      <Prose text={meaning} />
                    </div>
                  </li>
                ))}
              </ul>
            </section>
          ) : (
            <Placeholder icon="lock" title="No limits are set">
              <p>An operator sets them in Jupyter’s configuration, as settings of TimonPolicy.</p>
            </Placeholder>
          )}
          <section className="timon-form" aria-label="Launchers">
            <h3>Launchers</h3>
            <ul className="timon-form">
              {policy.launchers.map(({ name, description, required, problem }) => (
                <li key={name} className="timon-tile">
                  <div className="timon-row">
                    <strong>{name}</strong>
                    {required && <span className="timon-badge">required</span>}
                  </div>
                  <div className="timon-hint">{description}</div>
                  <Problem message={problem} />
                </li>
              ))}
            </ul>
          </section>
        </div>
      </div>
    </>
  );
}
