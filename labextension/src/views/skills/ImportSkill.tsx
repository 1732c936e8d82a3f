import { useState } from 'react';

import type { ImportedSkill, OutsideSkill } from '../../api/generated';
import { Field, TextField } from '../common/Field';
import { useLacking } from '../common/rights';
import { SavingForm } from '../common/SavingForm';
import { Problem } from '../common/states';
import type { PageTarget } from '../page';
import { useServices } from '../services';
import { AllowedTools, SkillPath } from './facts';
import type { AddingProps } from './NewSkill';
import { idProblem } from './wording';

const LEFT_OUT =
  'Links, hidden files, hooks and MCP servers are left out. A skill may have 200 files and 10 MB.';

function targetOf({ id, left_out }: ImportedSkill): PageTarget {
  return { skill: id, leftOut: left_out.join(', ') };
}

async function textOf(file: File): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

export function ImportSkill({ skills, onTarget }: AddingProps) {
  const { client } = useServices();
  const [path, setPath] = useState('');
  const [file, setFile] = useState<File>();
  const [id, setId] = useState('');
  const problem = idProblem(id, skills);
  const submit = async () => {
    const source = file ? { document: await textOf(file) } : { path: path.trim() };
    return targetOf(await client.call('skill.import', { ...source, id: id || null }));
  };
  return (
    <SavingForm
      title="Import a skill"
      action="Import"
      ready={Boolean(file ?? path.trim()) && !problem}
      lacking={useLacking('skills:manage')}
      changed={false}
      save={submit}
      back={{}}
      onTarget={onTarget}
    >
      <TextField
        label="Folder on the server"
        code
        autoFocus
        placeholder="~/skills/release-notes"
        hint={LEFT_OUT}
        value={path}
        onChange={text => {
          setPath(text);
          setFile(undefined);
        }}
      />
      <Field label="Or a file from this computer" hint="An exported skill, or a SKILL.md by itself.">
        {control => (
          <input
            {...control}
            key={String(path === '')}
            type="file"
            accept=".json,.md"
            onChange={event => setFile(event.target.files?.[0])}
          />
        )}
      </Field>
      <TextField label="ID" code placeholder="Its own name" value={id} error={problem} onChange={setId} />
    </SavingForm>
  );
}

export function ImportOutside({ found, skills, onTarget }: AddingProps & { found: OutsideSkill }) {
  const { client } = useServices();
  const [id, setId] = useState(found.id);
  const lacking = useLacking(
    'skills:manage',
    ...(found.allowed_tools.length ? ['agents:privileged-config'] : [])
  );
  const problem = idProblem(id, skills);
  const submit = async () => targetOf(await client.call('skill.import', { path: found.path, id }));
  return (
    <SavingForm
      title={found.id}
      action="Import a copy"
      ready={!!id && !problem && !found.problem}
      lacking={lacking}
      changed={false}
      save={submit}
      back={{}}
      onTarget={onTarget}
    >
      <p className="timon-notice">
        This {found.kind === 'command' ? 'command' : 'skill'} belongs to Claude Code
        {found.plugin && `’s plugin ${found.plugin}`}, and is not available in missions. A copy can be
        attached to any agent.
      </p>
      <SkillPath path={found.path} />
      <p>{found.description}</p>
      <Problem message={found.problem} />
      <AllowedTools tools={found.allowed_tools} />
      <TextField label="ID of the copy" code hint={LEFT_OUT} value={id} error={problem} onChange={setId} />
    </SavingForm>
  );
}
