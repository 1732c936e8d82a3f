import type { PluginOffer } from '../../api/generated';

export const MANAGING = 'plugins:manage';

/** `ungranted` is said of each that no person has agreed to yet. */
export function Permissions({ of, ungranted }: { of: PluginOffer; ungranted?: string }) {
  return (
    <section className="timon-plugin-section" aria-label="Permissions">
      <h3>Permissions</h3>
      {of.permissions.length === 0 && <p className="timon-hint">It asks for none.</p>}
      <ul className="timon-plugin-permissions">
        {of.permissions.map(({ name, text, sensitive, granted }) => (
          <li key={name}>
            <span>
              <code>{name}</code>
            </span>
            <span>
              {text}{' '}
              {sensitive && (
                <span className="timon-badge" data-warning>
                  sensitive
                </span>
              )}{' '}
              {!granted && ungranted && (
                <span className="timon-badge" data-urgent>
                  {ungranted}
                </span>
              )}
            </span>
          </li>
        ))}
      </ul>
      <p className="timon-notice">
        A plugin is trusted code. It runs in the server, and can do all that the server’s user can.
        Permissions bound only what it asks of Timon.
      </p>
    </section>
  );
}
