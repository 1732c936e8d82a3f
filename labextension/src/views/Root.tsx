import { Component, type ReactNode } from 'react';

import { messageOf } from '../api/transport';
import { Failure, Loading, Spinner } from './common/states';
import { type Services, ServicesContext, useCatalogue, useServices, useStore } from './services';

/** Surrounds every view: shows the state of the connection, and waits for the first read. */
export function Root({ services, children }: { services: Services; children: ReactNode }) {
  return (
    <ServicesContext.Provider value={services}>
      <div className="timon">
        <CrashGuard>
          <Connected>{children}</Connected>
        </CrashGuard>
      </div>
    </ServicesContext.Provider>
  );
}

function Connected({ children }: { children: ReactNode }) {
  const { client, catalogue } = useServices();
  const link = useStore(client.link);
  const { loaded, error } = useCatalogue();
  const down = link.state === 'lost' || link.state === 'unavailable';

  if (loaded) {
    return (
      <>
        {down && (
          <div className="timon-banner" role="status">
            <Spinner />
            <span>{link.reason ?? 'Connection lost.'} Reconnecting…</span>
          </div>
        )}
        {children}
      </>
    );
  }
  if (down) {
    return (
      <Failure title="Timon is not available" message={link.reason ?? 'The server cannot be reached.'}>
        <Loading label="Trying again…" />
      </Failure>
    );
  }
  if (error) return <Failure title="Timon could not load" message={error} retry={() => catalogue.reset()} />;
  return <Loading label="Connecting to Timon…" />;
}

class CrashGuard extends Component<{ children: ReactNode }, { message: string | null }> {
  override state = { message: null as string | null };

  static getDerivedStateFromError(error: unknown) {
    return { message: messageOf(error) };
  }

  override render() {
    const { message } = this.state;
    if (message === null) return this.props.children;
    return (
      <Failure title="This view failed" message={message} retry={() => this.setState({ message: null })} />
    );
  }
}
