import { useCallback } from 'react';

import type { Plugin } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { useLive } from '../common/hooks';
import { Listing } from '../common/Listing';
import { useLacking } from '../common/rights';
import { Split, SplitEntry } from '../common/Split';
import { Loading, Placeholder, Prose } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { ChooseSource, Review } from './Install';
import { MANAGING } from './Permissions';
import { PluginDetail, StateLabel } from './PluginDetail';

type Listed = PageProps & { plugins: Plugin[] };

/** The target is `{ plugin }`, or the `form` named `install`, with a `folder` or a `package` once one is chosen. */
export function PluginsPage({ target, onTarget }: PageProps) {
  const { client } = useServices();
  const loaded = useLive(
    useCallback(() => client.call('plugin.list', {}), [client]),
    'plugins'
  );
  return (
    <Listing loaded={loaded} failure="The plugins cannot be listed">
      {plugins => (
        <Split
          list={<PluginList {...{ plugins, target, onTarget }} />}
          chosen={Boolean(target.plugin ?? target.form)}
          backLabel="All plugins"
          onBack={() => onTarget({})}
        >
          <Chosen {...{ plugins, target, onTarget }} pending={loaded.pending} />
        </Split>
      )}
    </Listing>
  );
}

function PluginList({ plugins, target, onTarget }: Listed) {
  const lacking = useLacking(MANAGING);
  return (
    <div className="timon-plugin-list">
      <div className="timon-actions">
        <Button
          look="primary"
          disabled={Boolean(lacking)}
          title={lacking}
          onClick={() => onTarget({ form: 'install' })}
        >
          <Icon name="add" /> Install…
        </Button>
        <p className="timon-hint">{lacking ?? (plugins.length === 0 && 'None is installed.')}</p>
      </div>
      {plugins.map(plugin => (
        <SplitEntry
          key={plugin.id}
          title={plugin.name}
          aside={<StateLabel plugin={plugin} />}
          detail={plugin.problem ?? plugin.description}
          chosen={plugin.id === target.plugin}
          onChoose={() => onTarget({ plugin: plugin.id })}
        />
      ))}
    </div>
  );
}

function Chosen({ plugins, pending, target, onTarget }: Listed & { pending: boolean }) {
  const plugin = plugins.find(each => each.id === target.plugin);
  if (target.folder ?? target.package) return <Review target={target} onTarget={onTarget} />;
  if (target.form) return <ChooseSource onTarget={onTarget} />;
  if (plugin) return <PluginDetail key={plugin.id} plugin={plugin} onTarget={onTarget} />;
  if (target.plugin && pending) return <Loading />;
  return (
    <Placeholder icon="puzzle" title="Plugins">
      <p>
        <Prose text="A plugin connects Timon to another system. It can add routes, timers, tools for agents, skills, widgets and pages. `timon plugin new NAME` writes one to start from." />
      </p>
    </Placeholder>
  );
}
