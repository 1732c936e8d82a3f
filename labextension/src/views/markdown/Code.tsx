import { memo, useEffect, useLayoutEffect, useRef, useState } from 'react';

import { IconButton } from '../common/buttons';
import { attempt, useServices } from '../services';
import { codeOf } from './blocks';

const COPIED_MS = 1500;

export function Code({ language, pieces }: { language: string; pieces: string[] }) {
  const { host } = useServices();
  const { notebook } = host;
  const whole = () => codeOf(pieces);
  return (
    <div className="timon-code">
      <div className="timon-code-bar">
        <span className="timon-ellipsis">{language}</span>
        <span className="timon-spacer" />
        {notebook && (
          <>
            <IconButton
              icon="addBelow"
              label="Insert as a cell"
              onClick={() => attempt(host, () => notebook.insertCell(whole()))}
            />
            <IconButton
              icon="replace"
              label="Replace the active cell"
              onClick={() => attempt(host, () => notebook.replaceCell(whole()))}
            />
          </>
        )}
        <CopyButton label="Copy the code" text={whole} />
      </div>
      <pre tabIndex={0}>
        {pieces.map((piece, index) => (
          <Highlighted key={index} code={piece} language={language} />
        ))}
      </pre>
    </div>
  );
}

function CopyButton({ label, text }: { label: string; text: () => string }) {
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

const Highlighted = memo(function Highlighted({ code, language }: { code: string; language: string }) {
  const { host } = useServices();
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    target.textContent = code;
    if (!language || !host.highlight) return;
    let wanted = true;
    const coloured = document.createElement('span');
    host.highlight(code, language, coloured).then(
      () => {
        if (wanted) target.replaceChildren(coloured);
      },
      // The plain text is already there.
      () => undefined
    );
    return () => {
      wanted = false;
    };
  }, [host, code, language]);
  return <code ref={element} />;
});
