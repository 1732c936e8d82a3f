import { type FormEvent, useState } from 'react';

import type { MultichatTemplate } from '../../api/generated';
import { Button, IconButton } from '../common/buttons';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { attempt, useCatalogue, useServices, useStore } from '../services';
import { deleteTemplate, type MultichatSession } from './session';

function members({ agents, deleted_agents }: MultichatTemplate): string {
  return [...agents, ...deleted_agents.map(name => `${name} (deleted)`)].join(', ');
}

interface TemplatesProps {
  session: MultichatSession;
  close?: () => void;
}

export function TemplateList({ session, close }: TemplatesProps) {
  const services = useServices();
  return (
    <ul className="timon-templates" aria-label="Saved templates">
      {useCatalogue().templates.map(template => (
        <li key={template.id} className="timon-row">
          <button
            type="button"
            className="timon-agent-name"
            title={`Start new conversations with ${members(template)}`}
            disabled={!template.agents.length}
            onClick={() => {
              close?.();
              session.startNew(template.agents);
            }}
          >
            <strong className="timon-ellipsis">{template.name}</strong>
            <span className="timon-ellipsis timon-hint">{members(template)}</span>
          </button>
          <IconButton
            icon="remove"
            needs="agents:manage"
            label={`Delete ${template.name}`}
            onClick={() => attempt(services.host, () => deleteTemplate(services, template.name))}
          />
        </li>
      ))}
    </ul>
  );
}

export function Templates({ session, close }: TemplatesProps) {
  const hasAgents = useStore(session).columns.length > 0;
  const [name, setName] = useState('');
  const saving = useTask();
  const save = (event: FormEvent) => {
    event.preventDefault();
    saving.run(async () => {
      if (await session.saveTemplate(name)) setName('');
    });
  };
  return (
    <div className="timon-picker">
      <TemplateList session={session} close={close} />
      {hasAgents ? (
        <form className="timon-row" onSubmit={save}>
          <input
            aria-label="Template name"
            placeholder="Name this set"
            value={name}
            onChange={event => setName(event.target.value)}
          />
          <Button type="submit" needs="agents:manage" disabled={!name.trim() || saving.busy}>
            Save
          </Button>
        </form>
      ) : (
        <p className="timon-hint">Choose some agents to save them as a template.</p>
      )}
      <Problem message={saving.error} />
    </div>
  );
}
