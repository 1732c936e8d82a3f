import { useRef } from 'react';

import type { Pipeline, PipelineStepOutput as Step } from '../../api/generated';
import { FlowGraph } from '../automations/FlowGraph';
import { Button, Icon, IconButton } from '../common/buttons';
import { useEdits } from '../common/edits';
import { CheckField, SelectField, TextField } from '../common/Field';
import { RecordForm } from '../common/RecordForm';
import type { PageProps } from '../page';
import { useCatalogue, useServices } from '../services';
import { agentsFor } from '../stages/names';

const MOST_STEPS = 25;
const TYPES: Record<Step['type'], string> = {
  research: 'Research',
  code: 'Code',
  review: 'Review',
  doc: 'Doc',
  merge: 'Merge',
  todo: 'To-do'
};

/** While it is edited, a step depends on others by `key`, which stays while their IDs are typed. */
type Edited = Step & { key: string };

function blank(steps: Edited[]): Edited {
  let number = steps.length + 1;
  while (steps.some(({ id, key }) => [id, key].includes(`step-${number}`))) number++;
  const [id, last] = [`step-${number}`, steps.at(-1)];
  return { id, key: id, agent: null, prompt: '', type: 'research', deps_on: last ? [last.key] : [] };
}

/** Nothing goes on waiting for it, since a new step may get its key. */
function without(steps: Edited[], removed: Edited): Edited[] {
  return steps
    .filter(step => step !== removed)
    .map(step => ({ ...step, deps_on: step.deps_on.filter(key => key !== removed.key) }));
}

function unkeyed(steps: Edited[]): Step[] {
  return steps.map(({ id, agent, prompt, type, deps_on }) => ({
    ...{ id, prompt, type },
    agent: type === 'todo' ? null : agent,
    deps_on: steps.filter(each => deps_on.includes(each.key)).map(each => each.id)
  }));
}

const linksOf = (steps: Pick<Step, 'id' | 'deps_on'>[]) =>
  steps.flatMap(step => step.deps_on.map(source => ({ source, target: step.id })));

type FormProps = Pick<PageProps, 'onTarget'> & { pipeline?: Pipeline; lacking: string | undefined };

export function PipelineForm({ pipeline, lacking, onTarget }: FormProps) {
  const { client, host } = useServices();
  const { projects } = useCatalogue();
  const list = useRef<HTMLDivElement>(null);
  const { values, changes, changed, bound, change, settle } = useEdits({
    name: pipeline?.name ?? '',
    description: pipeline?.description ?? '',
    project: pipeline?.project ?? '',
    // As text, so that equal steps are no change.
    steps: JSON.stringify(pipeline?.steps.map(step => ({ ...step, key: step.id })) ?? [blank([])])
  });
  const steps = JSON.parse(values.steps) as Edited[];
  const setSteps = (next: Edited[]) => change({ steps: JSON.stringify(next) });
  const save = async () => {
    const given = { ...values, steps: unkeyed(steps) };
    if (!pipeline) return { item: (await client.call('pipeline.create', given)).id };
    await client.call('pipeline.update', {
      ...changes,
      name: pipeline.id,
      steps: changes.steps ? given.steps : null
    });
    settle();
    return undefined;
  };
  const remove = async ({ id, name }: Pipeline) => {
    const body = 'The records of its runs go with it. Their tasks stay.';
    if (!(await host.confirm({ title: `Delete the pipeline ${name}?`, body, action: 'Delete' })))
      return undefined;
    await client.call('pipeline.delete', { name: id });
    return {};
  };
  const keys = steps.map(step => ({ ...step, id: step.id || ' ' }));
  const drawn = unkeyed(keys).filter((step, at) => keys.findIndex(each => each.id === step.id) === at);
  const focus = (id: string) =>
    list.current?.children[keys.findIndex(step => step.id === id)]?.querySelector('textarea')?.focus();
  return (
    <div className="timon-flow-panes timon-flow-steps">
      <RecordForm
        title={pipeline?.name ?? 'New pipeline'}
        isNew={!pipeline}
        actions={pipeline ? [{ label: 'Delete…', run: () => remove(pipeline) }] : []}
        {...{ changed, lacking, save, onTarget }}
      >
        {!pipeline && <TextField label="Name" placeholder="literature" autoFocus code {...bound('name')} />}
        <div className="timon-flow-row">
          <TextField label="Description" {...bound('description')} />
          <SelectField
            label="Project"
            options={[
              { value: '', label: "Each agent's own" },
              ...projects.map(({ name }) => ({ value: name, label: name }))
            ]}
            {...bound('project')}
          />
        </div>
        <div ref={list} className="timon-form">
          {steps.map((step, index) => (
            <StepFields
              key={index}
              number={index + 1}
              step={step}
              others={steps.filter(each => each !== step)}
              onChange={part => setSteps(steps.map(each => (each === step ? { ...each, ...part } : each)))}
              onRemove={() => setSteps(without(steps, step))}
            />
          ))}
        </div>
        <div className="timon-actions">
          <Button disabled={steps.length >= MOST_STEPS} onClick={() => setSteps([...steps, blank(steps)])}>
            <Icon name="add" /> Add a step
          </Button>
        </div>
      </RecordForm>
      <FlowGraph
        label="Graph of the steps"
        boxes={drawn.map(({ id, type, agent }) => ({ id, kind: type, summary: agent }))}
        links={linksOf(drawn)}
        onChoose={focus}
      />
    </div>
  );
}

interface StepProps {
  number: number;
  step: Edited;
  others: Edited[];
  onChange: (part: Partial<Step>) => void;
  onRemove: () => void;
}

function StepFields({ number, step, others, onChange, onRemove }: StepProps) {
  const { agents } = useCatalogue();
  const isTodo = step.type === 'todo';
  const depend = (key: string, on: boolean) =>
    onChange({ deps_on: [...step.deps_on.filter(each => each !== key), ...(on ? [key] : [])] });
  return (
    <div className="timon-form timon-flow-step" role="group" aria-label={`Step ${number}`}>
      <div className="timon-flow-row">
        <TextField label="ID" code value={step.id} onChange={id => onChange({ id })} />
        <SelectField
          label="Type"
          value={step.type}
          options={(Object.keys(TYPES) as Step['type'][]).map(value => ({ value, label: TYPES[value] }))}
          onChange={type => onChange({ type })}
        />
        <SelectField
          label="Agent"
          value={isTodo ? '' : (step.agent ?? '')}
          disabled={isTodo}
          options={[
            { value: '', label: isTodo ? 'None' : 'By its role' },
            ...agentsFor(agents, step.type).map(({ name }) => ({ value: name, label: name }))
          ]}
          onChange={agent => onChange({ agent: agent || null })}
        />
        <IconButton
          icon="close"
          label={`Remove step ${number}`}
          disabled={!others.length}
          onClick={onRemove}
        />
      </div>
      <TextField
        label="Prompt"
        rows={3}
        placeholder="Find recent papers on {{input.topic}}"
        value={step.prompt}
        onChange={prompt => onChange({ prompt })}
      />
      {others.length > 0 && (
        <div className="timon-actions timon-flow-links" role="group" aria-label="Waits for">
          <strong>Waits for</strong>
          {others.map(({ key, id }) => (
            <CheckField
              key={key}
              label={id}
              value={step.deps_on.includes(key)}
              onChange={on => depend(key, on)}
            />
          ))}
        </div>
      )}
    </div>
  );
}
