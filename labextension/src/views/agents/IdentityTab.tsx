import { useCallback, useState } from 'react';

import type { Agent } from '../../api/generated';
import { Face, usePicture } from '../common/Avatar';
import { TextField } from '../common/Field';
import { named } from '../common/named';
import { useCatalogue, useServices } from '../services';
import { Docs } from './Docs';
import { bound, RoleAndProjectFields } from './fields';
import { NameField } from './NameField';
import { base64Of, type PictureChange, PictureField } from './PictureField';
import { type SavedTabProps, usePendingSave } from './tab';

export function IdentityTab(tab: SavedTabProps) {
  return (
    <div className="timon-form">
      <AgentPicture {...tab} />
      <div className="timon-field-pairs">
        <NameField name={tab.name} current={tab.agent.name} onChange={tab.onName} />
        <TextField label="Description" placeholder="Optional" {...bound(tab, 'description')} />
        <RoleAndProjectFields {...tab} />
      </div>
      <Docs {...tab} />
    </div>
  );
}

function AgentPicture({ agent, settings }: SavedTabProps) {
  const { client, catalogue } = useServices();
  const { roles, projects } = useCatalogue();
  const [change, setChange] = useState<PictureChange>();
  const own = usePicture('agent', agent.own_picture ? agent : undefined);
  const ofProject = usePicture('project', named(projects, settings.project));
  const save = useCallback(
    async ({ name }: Agent) => {
      if (change) await client.call('agent.picture.set', { agent: name, data: base64Of(change) });
      else await client.call('agent.picture.clear', { agent: name });
      await catalogue.refresh();
      setChange(last => (last === change ? undefined : last));
    },
    [client, catalogue, change]
  );
  usePendingSave(change === undefined ? null : save);
  const source = (change === undefined ? own : change) ?? ofProject;
  return (
    <PictureField
      face={<Face name={agent.name} source={source} colour={named(roles, settings.role)?.colour} />}
      saved={agent.own_picture}
      change={change}
      onChange={setChange}
      hint="Up to 2 MB. Without one, it shows its project's."
    />
  );
}
