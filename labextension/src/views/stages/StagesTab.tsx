import type { ReactNode } from 'react';

import { findModel, useModels } from '../agents/ModelFields';
import { rulesIn } from '../agents/settings';
import type { SavedTabProps } from '../agents/tab';
import { CheckField, NumberField, SelectField } from '../common/Field';
import { Fold } from '../common/Fold';
import { counted } from '../common/format';
import { useLacking } from '../common/rights';
import { Failure, Loading } from '../common/states';
import { backendOption } from '../policy/choices';
import { useCatalogue } from '../services';
import { type StageValues, useStageForm } from './form';
import {
  AUDITOR,
  auditorOf,
  CHAT,
  isAuditor,
  isColumn,
  knownStages,
  stageTitle,
  takesAuditor
} from './names';
import { Orphans, useValidStages } from './parts';
import { StagePrompt } from './StagePrompt';
import { StageServers } from './StageServers';
import { StageSkills } from './StageSkills';

const TURNS = { column: 20, chat: 30, auditor: 5, most: 10_000 };

function summaryOf({
  turns,
  skills,
  systemOff,
  servers,
  prompt,
  audited,
  backend,
  model
}: StageValues): string {
  const counts = {
    skill: Object.keys(skills).length,
    server: Object.keys(servers).length
  };
  return [
    backend,
    model,
    turns && counted(Number(turns), 'turn'),
    prompt !== null && 'own prompt',
    ...Object.entries(counts).map(([what, count]) => count > 0 && counted(count, what)),
    ...systemOff.map(id => `without ${id}`),
    audited && 'audited'
  ]
    .filter(Boolean)
    .join(' · ');
}

export function StagesTab(tab: SavedTabProps) {
  const form = useStageForm();
  const valid = useValidStages(tab.settings);
  if (!form.rows && form.error)
    return <Failure title="Its stages cannot be read" message={form.error} retry={form.reload} />;
  if (!form.rows) return <Loading />;
  return (
    <div className="timon-form">
      <Settings>
        <Orphans agent={tab.agent.name} />
        <ValidFor {...tab} />
      </Settings>
      <div>
        <h4>On each stage</h4>
        {[...valid, AUDITOR].map(stage => (
          <Stage key={stage} {...{ stage, tab }} />
        ))}
      </div>
    </div>
  );
}

/** It holds no stage's fold, so that one who may not change the agent can still open them. */
function Settings({ children }: { children: ReactNode }) {
  const lacking = useLacking('agents:manage');
  return (
    <fieldset className="timon-form" disabled={Boolean(lacking)}>
      {children}
    </fieldset>
  );
}

function ValidFor({ settings, change }: SavedTabProps) {
  const { projects } = useCatalogue();
  const [listed, known] = [rulesIn(settings.stages), knownStages(projects)];
  const set = (stages: string[]) => change({ stages: stages.join('\n') });
  return (
    <section className="timon-field" aria-label="Valid for">
      <h4>Valid for</h4>
      <p className="timon-hint">
        A stage is where an agent runs: a chat, a mention, a step of the pipeline, or a board's column. It is
        offered only on its own.
      </p>
      <CheckField label="All stages" value={!listed.length} onChange={all => set(all ? [] : known)} />
      {listed.length > 0 && (
        <div className="timon-stage-choices">
          {[...new Set([...known, ...listed])].map(stage => (
            <CheckField
              key={stage}
              label={stageTitle(stage, projects)}
              value={listed.includes(stage)}
              // An empty list would mean all of them.
              onChange={on =>
                (on || listed.length > 1) &&
                set(on ? [...listed, stage] : listed.filter(each => each !== stage))
              }
            />
          ))}
        </div>
      )}
    </section>
  );
}

function Stage({ stage, tab }: { stage: string; tab: SavedTabProps }) {
  const { projects } = useCatalogue();
  const form = useStageForm();
  const among = useValidStages(tab.settings);
  const values = form.values(stage);
  const title = stage === AUDITOR ? 'Auditor, by default' : stageTitle(stage, projects);
  const boards = projects.filter(each => each.columns.some(column => column.stage === stage));
  const usual = isAuditor(stage)
    ? (stage !== AUDITOR && form.values(AUDITOR).turns) || TURNS.auditor
    : isColumn(stage)
      ? TURNS.column
      : stage === CHAT && tab.settings.stages && TURNS.chat;
  const summary = (
    <>
      <strong>{title}</strong>
      {boards.length > 0 && (
        <span className="timon-badge">Column in {boards.map(each => each.name).join(', ')}</span>
      )}
      <span className="timon-hint timon-ellipsis timon-spacer">
        {form.rowOf(stage)?.prompt_missing ? 'Its prompt file is missing' : summaryOf(values)}
      </span>
    </>
  );
  return (
    <section className="timon-stage" aria-label={title}>
      <Fold summary={summary}>
        <Settings>
          {isAuditor(stage) && <AuditorModel {...{ stage, tab }} />}
          <NumberField
            label="Model turns"
            min={1}
            max={TURNS.most}
            placeholder={usual ? `${usual}, by default` : 'No limit'}
            hint="How often the model may be asked for one message. At the limit the run stops, which blocks a task."
            value={values.turns}
            onChange={turns => form.edit(stage, { turns })}
          />
          <StagePrompt {...{ stage, tab }} />
          <StageSkills {...{ stage, among }} />
          <StageServers agent={tab.agent.name} {...{ stage, among }} />
          {takesAuditor(stage) && (
            <div className="timon-field">
              <CheckField
                label="An auditor judges each run"
                value={values.audited}
                onChange={audited => form.edit(stage, { audited })}
              />
              <p className="timon-hint">
                It reads the work in a mission of its own, and passes it or sends it back. With no verdict,
                the task is blocked.
              </p>
            </div>
          )}
        </Settings>
        {takesAuditor(stage) && values.audited && <Stage stage={auditorOf(stage)} tab={tab} />}
      </Fold>
    </section>
  );
}

function AuditorModel({ stage, tab }: { stage: string; tab: SavedTabProps }) {
  const { backends } = useCatalogue();
  const form = useStageForm();
  const { backend, model } = form.values(stage);
  const defaults = stage === AUDITOR ? undefined : form.values(AUDITOR);
  const named = (name: string | undefined) => backends.find(each => each.name === name);
  const usual = named(defaults?.backend);
  const { value: models = [], error } = useModels(named(backend) ?? usual ?? named(tab.settings.backend));
  const usualModel =
    !backend && defaults?.model && (findModel(models, defaults.model)?.title ?? defaults.model);
  return (
    <div className="timon-field-pairs">
      <SelectField
        label="Backend"
        hint="Another backend uses its default profile."
        value={backend}
        options={[
          { value: '', label: usual ? `Default (${usual.title})` : "The agent's, with its key" },
          ...backends
            .filter(each => each.capabilities.tools)
            .map(each => backendOption(each, each.title + (each.installed ? '' : ' (not installed)')))
        ]}
        onChange={chosen => form.edit(stage, { backend: chosen, model: '' })}
      />
      <SelectField
        label="Model"
        hint={error}
        value={model}
        options={[
          { value: '', label: usualModel ? `Default (${usualModel})` : 'Default' },
          ...models.map(each => ({ value: each.id, label: each.title }))
        ]}
        onChange={chosen => form.edit(stage, { model: chosen })}
      />
    </div>
  );
}
