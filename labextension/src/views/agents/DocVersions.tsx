import { useCallback, useState } from 'react';

import type { DocVersion } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { SelectField } from '../common/Field';
import { Fold } from '../common/Fold';
import { useKept, useLive, useLoaded, useTask } from '../common/hooks';
import { Changeable } from '../common/readOnly';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { useServices } from '../services';
import { SideBySide } from './SideBySide';
import { VersionLine } from './VersionLine';

const SHOWN_AT_FIRST = 8;

export function DocVersions({ agent }: { agent: string }) {
  const { client } = useServices();
  const { value, error, reload } = useLive(
    useCallback(() => client.call('agent.doc.version.list', { agent }), [client, agent]),
    'docs'
  );
  const all = useKept(value);
  const [file, setFile] = useState('');
  const [limit, setLimit] = useState(SHOWN_AT_FIRST);
  if (error) return <Failure title="The docs' versions cannot be listed" message={error} retry={reload} />;
  if (!all) return <Loading />;

  const of = (name: string) => all.filter(each => each.file.toLowerCase() === name.toLowerCase());
  const files = [...new Set(all.map(each => each.file))].sort();
  const versions = file ? of(file) : all;
  return (
    <section aria-label="Versions of the docs">
      <div className="timon-section-head">
        <h4>Docs</h4>
        <select aria-label="Doc" value={file} onChange={event => setFile(event.target.value)}>
          <option value="">All docs</option>
          {files.map(each => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </div>
      <p className="timon-hint">The last 50 saves of each, also of a doc that was removed.</p>
      <ul className="timon-versions">
        {versions.slice(0, limit).map(version => (
          <li key={`${version.file} ${version.version}`}>
            <Fold summary={<VersionLine title={`${version.file} v${version.version}`} {...version} />}>
              <Version agent={agent} version={version} siblings={of(version.file)} />
            </Fold>
          </li>
        ))}
      </ul>
      {versions.length > limit && (
        <LinkButton onClick={() => setLimit(limit * 4)}>Show older versions</LinkButton>
      )}
    </section>
  );
}

/** `siblings` are all the versions of its file, the newest first. */
function Version({
  agent,
  version,
  siblings
}: {
  agent: string;
  version: DocVersion;
  siblings: DocVersion[];
}) {
  const { client } = useServices();
  const { file, version: number } = version;
  const previous = version.change === 'deleted' ? undefined : siblings.find(each => each.version < number);
  const [other, setOther] = useState(previous ? String(previous.version) : '');
  const texts = useLoaded(
    useCallback(() => {
      const numbers = other ? [number, Number(other)].sort((a, b) => a - b) : [number];
      return Promise.all(
        numbers.map(each => client.call('agent.doc.version.get', { agent, file, version: each }))
      );
    }, [client, agent, file, number, other])
  );
  const lacking = useLacking('agents:manage');
  const task = useTask();

  const isCurrent = (each: DocVersion) => each === siblings[0] && each.change !== 'deleted';
  const options = siblings
    .filter(each => each !== version)
    .map(each => ({
      value: String(each.version),
      label: `Version ${each.version} (${isCurrent(each) ? 'current' : each.change})`
    }));
  const [before, after] = (texts.value ?? []).map(each => ({
    title: `Version ${each.version}`,
    // A deletion carries the text that it took away.
    text: other && each.change === 'deleted' ? '' : each.text
  }));
  const restore = () => client.call('agent.doc.version.restore', { agent, file, version: number });
  return (
    <>
      {options.length > 0 && (
        <Changeable>
          <SelectField
            label="Compare with"
            value={other}
            options={[{ value: '', label: 'Nothing: read it whole' }, ...options]}
            onChange={setOther}
          />
        </Changeable>
      )}
      {before && after ? (
        <SideBySide before={before} after={after} />
      ) : before ? (
        <pre className="timon-version-text" tabIndex={0}>
          {before.text}
        </pre>
      ) : (
        !texts.error && <Loading />
      )}
      <Problem message={texts.error ?? task.error} />
      <div className="timon-actions">
        {isCurrent(version) ? (
          <span className="timon-hint">This is the current text.</span>
        ) : (
          <Button title={lacking} disabled={Boolean(lacking) || task.busy} onClick={() => task.run(restore)}>
            Restore version {number}
          </Button>
        )}
      </div>
    </>
  );
}
