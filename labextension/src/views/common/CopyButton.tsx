import { useEffect, useState } from 'react';

import { attempt, useServices } from '../services';
import { IconButton } from './buttons';

const COPIED_MS = 1500;

export function CopyButton({ label, text }: { label: string; text: () => string }) {
  const { host } = useServices();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = async () => {
    await host.copy(text());
    setCopied(true);
  };
  return (
    <IconButton
      icon={copied ? 'check' : 'copy'}
      label={copied ? 'Copied' : label}
      onClick={() => attempt(host, copy)}
    />
  );
}

export function Copyable({ label, text }: { label: string; text: string }) {
  return (
    <div className="timon-copyable">
      <strong>{label}</strong>
      <code aria-label={label}>{text}</code>
      <CopyButton label={`Copy the ${label.toLowerCase()}`} text={() => text} />
    </div>
  );
}
