import { AgentName } from '../common/Avatar';

/** The agents of a role or a project. */
export function Members({ agents }: { agents: string[] }) {
  return (
    <section className="timon-field" aria-label="Its agents">
      <strong>Its agents</strong>
      <ul className="timon-members">
        {agents.map(name => (
          <li key={name}>
            <AgentName name={name} />
          </li>
        ))}
      </ul>
      {!agents.length && <p className="timon-hint">None yet. Choose it on an agent's Identity tab.</p>}
    </section>
  );
}
