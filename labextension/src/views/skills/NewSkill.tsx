import { type ReactNode, useState } from 'react';

import type { Skill } from '../../api/generated';
import { Button } from '../common/buttons';
import { TextField } from '../common/Field';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import type { PageProps } from '../page';
import { useServices } from '../services';
import { idProblem } from './wording';

export interface AddingProps extends Pick<PageProps, 'onTarget'> {
  skills: Skill[];
}

export function NewSkill({ skills, onTarget }: AddingProps) {
  const { client } = useServices();
  const [id, setId] = useState('');
  const [description, setDescription] = useState('');
  const problem = idProblem(id, skills);
  const create = async () => {
    await client.call('skill.create', { id, description });
    onTarget({ skill: id, edit: 'true' });
  };
  return (
    <AddingForm
      title="New skill"
      action="Create"
      ready={!!id && !problem}
      submit={create}
      onTarget={onTarget}
    >
      <TextField
        label="ID"
        code
        autoFocus
        placeholder="release-notes"
        value={id}
        error={problem}
        onChange={setId}
      />
      <TextField
        label="Description"
        rows={3}
        placeholder="Writes release notes from merged changes. Use when preparing a release."
        hint="An agent decides by this line whether to read the skill. Say what it does, and when to use it."
        value={description}
        onChange={setDescription}
      />
    </AddingForm>
  );
}

interface AddingFormProps extends Pick<PageProps, 'onTarget'> {
  title: string;
  action: string;
  ready: boolean;
  /** The right that the account lacks for it. */
  lacking?: string;
  submit: () => Promise<unknown>;
  children: ReactNode;
}

export function AddingForm({ title, action, ready, lacking, submit, onTarget, children }: AddingFormProps) {
  const task = useTask();
  return (
    <div className="timon-body">
      <form
        className="timon-page timon-skill-form"
        aria-label={title}
        onSubmit={event => {
          event.preventDefault();
          task.run(submit);
        }}
      >
        <h3>{title}</h3>
        {children}
        <Problem message={task.error} />
        <div className="timon-actions">
          <Button type="submit" look="primary" disabled={!ready || task.busy || !!lacking} title={lacking}>
            {action}
          </Button>
          <Button onClick={() => onTarget({})}>Cancel</Button>
          <span className="timon-hint">{lacking}</span>
        </div>
      </form>
    </div>
  );
}
