import { useState } from 'react';

import type { Agent } from '../../api/generated';
import { rulesIn, type Settings } from '../agents/settings';
import { Button, LinkButton } from '../common/buttons';
import { SelectField } from '../common/Field';
import { useTask } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { useStageForm } from './form';
import { auditorOf, CHAT, isAuditor, isValidFor, knownStages, stageTitle } from './names';

/** As the form has them. */
export function useValidStages(settings: Settings): string[] {
  const stages = rulesIn(settings.stages);
  return knownStages(useCatalogue().projects).filter(stage => isValidFor({ stages }, stage));
}

/** Says what is left over from stages that the agent no longer has, and offers to remove it. */
export function Orphans({ agent }: { agent: string }) {
  const { client, catalogue, host } = useServices();
  const form = useStageForm();
  const [task, lacking] = [useTask(), useLacking('agents:manage')];
  const orphans = form.rows?.filter(row => row.orphaned) ?? [];
  if (!orphans.length) return null;
  const clean = async () => {
    const body = `This removes the settings, prompts, skills and grants of ${orphans.map(row => row.title).join(', ')}. The History tab can bring back the prompts and settings.`;
    if (!(await host.confirm({ title: 'Clean up?', body, action: 'Clean up' }))) return;
    await client.call('agent.stage.clean', { agent });
    await catalogue.refresh();
  };
  return (
    <div className="timon-stage-orphans" role="group" aria-label="Orphaned stages">
      <ul>
        {orphans.map(({ stage, title, orphaned, prompt, summary }) => (
          <li key={stage}>
            <span className="timon-badge">Orphaned</span> <strong>{title}</strong>: {orphaned}{' '}
            <span className="timon-hint">{[prompt, summary].filter(Boolean).join(', ')}</span>
          </li>
        ))}
      </ul>
      <Button title={lacking} disabled={Boolean(lacking) || task.busy} onClick={() => task.run(clean)}>
        Clean up…
      </Button>
      <Problem message={task.error} />
    </div>
  );
}

/** Copies in the form, so the editor's Save or Revert decides. */
export function CopyToOthers(props: { stage: string; what: 'skills' | 'servers'; among: string[] }) {
  const { stage, what } = props;
  const form = useStageForm();
  const [copied, setCopied] = useState('');
  const others = props.among.filter(each => each !== stage);
  const own = form.values(stage)[what];
  if (isAuditor(stage) || !others.length) return null;
  if (copied === JSON.stringify(own)) {
    return (
      <span className="timon-hint" role="status">
        Copied to the other stages
      </span>
    );
  }
  const copy = () => {
    for (const other of others) form.edit(other, { [what]: own });
    setCopied(JSON.stringify(own));
  };
  return <LinkButton onClick={copy}>Copy to the other stages</LinkButton>;
}

/** For the MCP tab, whose grants some stages do not follow. */
export function OwnGrants() {
  const { rows = [] } = useStageForm();
  const titles = rows
    .filter(row => row.valid && !isAuditor(row.stage) && row.servers.length)
    .map(row => row.title);
  return (
    titles.length > 0 && (
      <p className="timon-notice">
        These stages have grants of their own, on the Stages tab: {titles.join(', ')}.
      </p>
    )
  );
}

/** For looking at a prompt: the agent's stages, and the auditors that it has on them. Empty is a chat. */
export function StageChoice(props: { agent: Agent; value: string; onChange: (stage: string) => void }) {
  const { projects } = useCatalogue();
  const { agent } = props;
  const own = knownStages(projects).filter(stage => stage !== CHAT && isValidFor(agent, stage));
  const settings = agent.stage_settings as Partial<Record<string, { audited: boolean }>>;
  const auditors = own.filter(stage => settings[stage]?.audited).map(auditorOf);
  const stages = ['', ...own, ...auditors];
  return (
    <SelectField
      label="Stage"
      value={props.value}
      options={stages.map(stage => ({ value: stage, label: stageTitle(stage || CHAT, projects) }))}
      onChange={props.onChange}
    />
  );
}
