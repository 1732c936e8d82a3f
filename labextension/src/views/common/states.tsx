import type { ReactNode } from 'react';

import { Button, Icon } from './buttons';
import { CopyButton } from './CopyButton';
import type { IconName } from './icons';

/** A longer command is a chore to type, and wraps in a side panel. */
const LONGEST_TYPED = 30;

export function Spinner() {
  return <span className="timon-spinner" aria-hidden />;
}

export function Loading({ label = 'Loading…' }: { label?: string }) {
  return (
    <div className="timon-loading" role="status">
      <Spinner />
      {label}
    </div>
  );
}

export function Placeholder(props: { icon: IconName; title: string; children?: ReactNode }) {
  return (
    <div className="timon-placeholder">
      <Icon name={props.icon} />
      <h3>{props.title}</h3>
      {props.children}
    </div>
  );
}

export function Failure(props: { title: string; message: string; retry?: () => void; children?: ReactNode }) {
  return (
    <Placeholder icon="warning" title={props.title}>
      <p role="alert">
        <Prose text={props.message} />
      </p>
      {props.retry && <Button onClick={props.retry}>Try again</Button>}
      {props.children}
    </Placeholder>
  );
}

export function Problem({ message, children }: { message: string | null | undefined; children?: ReactNode }) {
  if (!message) return null;
  return (
    <p className="timon-problem" role="alert">
      <Prose text={message} /> {children}
    </p>
  );
}

/** A message from the daemon: plain text, with commands between backticks. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((piece, index) => (index % 2 ? <Command key={index} text={piece} /> : piece));
}

function Command({ text }: { text: string }) {
  return (
    <span className="timon-command">
      <code>{text}</code>
      {text.length > LONGEST_TYPED && <CopyButton label="Copy the command" text={() => text} />}
    </span>
  );
}
