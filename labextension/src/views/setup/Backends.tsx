import type { Backend } from '../../api/generated';
import { Fold } from '../common/Fold';
import { useCatalogue } from '../services';
import { AddBackend } from './AddBackend';
import { AddGateway } from './AddGateway';
import { BackendTile } from './BackendTile';

export function Backends({ onChat }: { onChat: (backend: Backend) => Promise<void> }) {
  const { backends: all, policy } = useCatalogue();
  const backends = all.filter(backend => !backend.forbidden);
  const ruledOut = all.filter(backend => backend.forbidden).map(backend => backend.title);
  const groups = {
    Installed: backends.filter(backend => backend.installed),
    'Not installed': backends.filter(backend => !backend.installed)
  };
  return (
    <>
      {Object.entries(groups).map(
        ([title, members]) =>
          members.length > 0 && (
            <section key={title} className="timon-form">
              <h3 className="timon-section-title">{title}</h3>
              <ul className="timon-form">
                {members.map(backend => (
                  <BackendTile key={backend.name} backend={backend} onChat={() => onChat(backend)} />
                ))}
              </ul>
            </section>
          )
      )}
      {ruledOut.length > 0 && (
        <p className="timon-hint">The operator does not allow {ruledOut.join(', ')}.</p>
      )}
      {policy?.adds_backends && (
        <>
          <Fold summary={<span>Add a chat endpoint</span>}>
            <AddGateway />
          </Fold>
          <Fold summary={<span>Add another program</span>}>
            <AddBackend />
          </Fold>
        </>
      )}
    </>
  );
}
