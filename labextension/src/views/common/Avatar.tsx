import { type CSSProperties, useCallback } from 'react';

import type { Agent, Project } from '../../api/generated';
import { attempt, useCatalogue, useServices } from '../services';
import { useLoaded } from './hooks';
import { named } from './named';

interface FaceProps {
  name: string;
  /** The address of its picture. */
  source?: string | null;
  icon?: string;
  colour?: string;
}

/** A picture, or else an icon, or else an initial. */
export function Face({ name, source, icon = '', colour }: FaceProps) {
  const initial = /([a-z0-9])[^.]*$/i.exec(name)?.[1]?.toUpperCase() ?? '·';
  const style = { '--timon-face': colour } as CSSProperties;
  return (
    <span className="timon-face" aria-hidden style={style} data-mark={source ? undefined : icon || initial}>
      {source && <img src={source} alt="" />}
    </span>
  );
}

export function usePicture(of: 'agent' | 'project', owner: Agent | Project | undefined): string | undefined {
  const { catalogue } = useServices();
  const { name = '', picture } = owner ?? {};
  const load = useCallback(
    () => catalogue.pictureOf(of, name, picture ?? ''),
    [catalogue, of, name, picture]
  );
  return useLoaded(picture ? load : null).value;
}

export function AgentFace({ agent }: { agent: Agent }) {
  const role = named(useCatalogue().roles, agent.role);
  return <Face name={agent.name} source={usePicture('agent', agent)} colour={role?.colour} />;
}

/** It opens the agent's editor, where there is one. */
export function Avatar({ agent }: { agent: Agent }) {
  const { host } = useServices();
  if (!host.editAgent) return <AgentFace agent={agent} />;
  const label = `Open ${agent.name} in the editor`;
  return (
    <button
      type="button"
      className="timon-avatar"
      title={label}
      aria-label={label}
      onClick={() => attempt(host, () => host.editAgent?.(agent.name))}
    >
      <AgentFace agent={agent} />
    </button>
  );
}

/** An agent's name, which opens its editor while the agent exists. */
export function AgentName({ name, tabIndex }: { name: string; tabIndex?: number }) {
  const { host } = useServices();
  const exists = useCatalogue().agents.some(agent => agent.name === name);
  if (!host.editAgent || !exists) return name;
  return (
    <button
      type="button"
      className="timon-agent-link"
      title={`Open ${name} in the editor`}
      tabIndex={tabIndex}
      onClick={() => attempt(host, () => host.editAgent?.(name))}
    >
      {name}
    </button>
  );
}

export function ProjectFace({ name }: { name: string }) {
  return <Face name={name} source={usePicture('project', named(useCatalogue().projects, name))} />;
}
