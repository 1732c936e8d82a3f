import { memo, useLayoutEffect, useRef } from 'react';

import { IconButton } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { attempt, useServices } from '../services';
import { codeOf } from './blocks';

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
