import { useState } from 'react';

import { DocCard } from '../agents/DocCard';
import type { SavedTabProps } from '../agents/tab';
import { Button, IconButton } from '../common/buttons';
import { SelectField } from '../common/Field';
import { useTask } from '../common/hooks';
import { overtakenWarning } from '../common/overtaken';
import { useLacking } from '../common/rights';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { useStageForm } from './form';
import { AUDITOR, auditorOf, isAuditor, promptFile, stageTitle, takesAuditor } from './names';
import { Orphans, useValidStages } from './parts';

/** Starts a stage's prompt as a copy of the one that it replaces. */
function useStart({ agent, settings }: SavedTabProps): (stage: string) => Promise<void> {
  const { client } = useServices();
  const form = useStageForm();
  const shipped = async () => {
    const items = await client.call('agent.injections', { agent: agent.name, stage: AUDITOR });
    return items.find(item => item.kind === 'doc')?.text ?? '';
  };
  return async stage => {
    const general = isAuditor(stage) ? (form.values(AUDITOR).prompt ?? (await shipped())) : settings.prompt;
    form.edit(stage, { prompt: form.rowOf(stage)?.text ?? general });
  };
}

function PromptCard({ stage, isNew }: { stage: string; isNew: boolean }) {
  const form = useStageForm();
  const lacking = useLacking('agents:manage');
  const [row, { prompt }, file] = [form.rowOf(stage), form.values(stage), promptFile(stage)];
  if (prompt === null)
    return <p className="timon-hint">Save deletes {file}. The History tab can bring it back.</p>;
  const missing = row?.prompt_missing && !prompt;
  return (
    <DocCard
      file={file}
      text={prompt}
      initiallyEditing={isNew}
      problem={
        missing
          ? 'This file is missing on disk, so no run can start here. Write it again, or delete it.'
          : (row?.problem ?? (form.isOvertaken(stage) ? overtakenWarning() : undefined))
      }
      onChange={text => form.edit(stage, { prompt: text })}
    >
      <IconButton
        icon="remove"
        label={`Delete ${file}`}
        title={lacking ?? 'Delete it, and go back to the general prompt'}
        disabled={Boolean(lacking)}
        onClick={() => form.edit(stage, { prompt: null })}
      />
    </DocCard>
  );
}

export function StagePrompt({ stage, tab }: { stage: string; tab: SavedTabProps }) {
  const form = useStageForm();
  const [start, task] = [useStart(tab), useTask()];
  const [isNew, setIsNew] = useState(false);
  const general =
    stage === AUDITOR
      ? 'the one that ships with Timon'
      : isAuditor(stage)
        ? "the auditor's default prompt"
        : 'its general prompt';
  const begin = () => {
    setIsNew(true);
    task.run(() => start(stage));
  };
  return (
    <div className="timon-field" role="group" aria-label="Prompt">
      <strong>Prompt</strong>
      {form.withPrompts.includes(stage) && <PromptCard {...{ stage, isNew }} />}
      {form.values(stage).prompt === null && (
        <div className="timon-actions">
          <Button onClick={begin}>Write its own prompt</Button>
          <span className="timon-hint">It now has {general}.</span>
        </div>
      )}
      <Problem message={task.error} />
    </div>
  );
}

/** For the Prompts tab: every file under `prompts/`. */
export function StagePrompts(tab: SavedTabProps) {
  const { projects } = useCatalogue();
  const form = useStageForm();
  const valid = useValidStages(tab.settings);
  const [start, task] = [useStart(tab), useTask()];
  const [added, setAdded] = useState('');
  const audited = valid.filter(stage => takesAuditor(stage) && form.values(stage).audited);
  const offered = [...valid, AUDITOR, ...audited.map(auditorOf)].filter(
    it => form.values(it).prompt === null
  );
  const orphaned = form.withPrompts.filter(stage => form.rowOf(stage)?.orphaned);
  const inUse = form.withPrompts.filter(stage => !orphaned.includes(stage));
  const group = (title: string, stages: string[]) =>
    stages.length > 0 && (
      <section className="timon-form" aria-label={title}>
        <h4>{title}</h4>
        {stages === orphaned && <Orphans agent={tab.agent.name} />}
        {stages.map(stage => (
          <PromptCard key={stage} stage={stage} isNew={stage === added} />
        ))}
      </section>
    );
  if (!form.rows) return <Problem message={form.error} />;
  return (
    <>
      {group(
        'Per stage',
        inUse.filter(stage => !isAuditor(stage))
      )}
      {group('Auditor', inUse.filter(isAuditor))}
      <SelectField
        label="Give a stage its own prompt"
        hint="It starts as a copy of the general one, and takes its place on that stage."
        error={task.error ?? undefined}
        value=""
        options={[
          { value: '', label: 'Choose a stage' },
          ...offered.map(stage => ({ value: stage, label: stageTitle(stage, projects) }))
        ]}
        onChange={stage => {
          setAdded(stage);
          task.run(() => start(stage));
        }}
      />
      {group('Orphaned', orphaned)}
    </>
  );
}
