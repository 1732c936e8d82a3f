import type { SavedTrigger, Trigger } from '../../api/generated';
import { Button } from '../common/buttons';
import { Copyable } from '../common/CopyButton';

export const AUTH: Record<NonNullable<Trigger['auth']>, { label: string; use: string }> = {
  standard: { label: 'Standard Webhooks', use: 'The sender signs each delivery with the secret.' },
  github: { label: 'GitHub signature', use: "Paste the address and the secret into GitHub's webhook form." },
  bearer: { label: 'Bearer token', use: 'The sender puts the secret in an Authorization: Bearer header.' },
  none: { label: 'None', use: 'Anyone who can reach this server can fire it.' }
};

/** The secrets that have just been made. Only this page's memory holds them. */
export function Secrets({ saved, onDone }: { saved: SavedTrigger; onDone: () => void }) {
  return (
    <section className="timon-new-secrets" aria-label="New secrets">
      <p>Copy this now. It is never shown again.</p>
      {saved.secret && <Copyable label="Secret" text={saved.secret} />}
      {saved.secret && saved.auth && <p className="timon-hint">{AUTH[saved.auth].use}</p>}
      {saved.signing_secret && (
        <>
          <Copyable label="Signing secret" text={saved.signing_secret} />
          <p className="timon-hint">With it, a receiver verifies the calls that this trigger makes.</p>
        </>
      )}
      <Button onClick={onDone}>I have copied it</Button>
    </section>
  );
}
