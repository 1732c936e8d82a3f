import { Component, type KeyboardEvent, type ReactNode } from 'react';

import { messageOf } from '../api/transport';
import { Failure, Loading, Spinner } from './common/states';
import { type Services, ServicesContext, useCatalogue, useServices, useStore } from './services';

/** The code of a key that an input method has taken. Safari ends the composition before it reports the last. */
const INPUT_METHOD_KEY = 229;

/** An Enter or Escape that settles an input method's text must not also send, choose or close. */
function leaveToInputMethod(event: KeyboardEvent): void {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else tells in Safari
  if (event.nativeEvent.isComposing || event.keyCode === INPUT_METHOD_KEY) event.stopPropagation();
}

/** Surrounds every view: shows the state of the connection, and waits for the first read. */
export function Root({ services, children }: { services: Services; children: ReactNode }) {
  return (
    <ServicesContext.Provider value={services}>
      <div className="timon" onKeyDownCapture={leaveToInputMethod}>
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
