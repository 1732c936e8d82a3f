import { useState } from 'react';

import type { Skill } from '../../api/generated';
import { TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { SavingForm } from '../common/SavingForm';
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
    return { skill: id, edit: 'true' };
  };
  return (
    <SavingForm
      title="New skill"
      action="Create"
      ready={!!id && !problem}
      changed={description.trim() !== ''}
      lacking={useLacking('skills:manage')}
      save={create}
      back={{}}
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
    </SavingForm>
  );
}
