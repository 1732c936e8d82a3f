import { type KeyboardEvent, type RefObject, useImperativeHandle, useLayoutEffect, useRef } from 'react';

import { useServices } from '../services';

export interface Editor {
  goTo(line: number): void;
}

interface YamlEditorProps {
  label: string;
  text: string;
  faultyLines: number[];
  readOnly: boolean;
  editor: RefObject<Editor>;
  onChange: (text: string) => void;
  onLine: (line: number) => void;
}

/** Enter keeps the indentation. Tab is left to move the focus. */
function indentNewLine(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key !== 'Enter' || event.ctrlKey || event.metaKey) return;
  const { value, selectionStart } = event.currentTarget;
  const line = value.slice(0, selectionStart).split('\n').at(-1) ?? '';
  const indent = (/^ */.exec(line)?.[0] ?? '') + (/:( [|>]-?)?$/.test(line) ? '  ' : '');
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else keeps the undo history
  if (document.execCommand('insertText', false, `\n${indent}`)) event.preventDefault();
}

/** A text area with line numbers, laid over a coloured copy of its text. */
export function YamlEditor({
  label,
  text,
  faultyLines,
  readOnly,
  editor,
  onChange,
  onLine
}: YamlEditorProps) {
  const { host } = useServices();
  const area = useRef<HTMLTextAreaElement>(null);
  const copy = useRef<HTMLPreElement>(null);
  const numbers = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    let wanted = true;
    const coloured = document.createElement('span');
    copy.current?.replaceChildren(`${text}\n`);
    host.highlight?.(`${text}\n`, 'yaml', coloured).then(
      () => wanted && copy.current?.replaceChildren(coloured),
      // The plain text is already there.
      () => undefined
    );
    return () => {
      wanted = false;
    };
  }, [host, text]);
  useImperativeHandle(editor, () => ({
    goTo(line) {
      if (!area.current) return;
      const at = area.current.value.split('\n', line - 1).reduce((sum, each) => sum + each.length + 1, 0);
      area.current.setSelectionRange(at, at);
      area.current.focus({ preventScroll: true });
      const { offsetTop = 0 } = (numbers.current?.children[line - 1] ?? {}) as Partial<HTMLElement>;
      const frame = area.current.closest('.timon-yaml');
      frame?.scrollTo(0, offsetTop - frame.clientHeight / 3);
      onLine(line);
    }
  }));
  return (
    <div className="timon-yaml">
      <div ref={numbers} className="timon-yaml-numbers" aria-hidden>
        {text.split('\n').map((_, index) => (
          <div key={index} data-faulty={faultyLines.includes(index + 1)}>
            {index + 1}
          </div>
        ))}
      </div>
      <div className="timon-yaml-text">
        <pre ref={copy} aria-hidden />
        <textarea
          ref={area}
          aria-label={label}
          aria-invalid={faultyLines.length > 0}
          wrap="off"
          spellCheck={false}
          readOnly={readOnly}
          value={text}
          onChange={event => onChange(event.target.value)}
          onKeyDown={indentNewLine}
          onSelect={({ currentTarget: { value, selectionStart } }) =>
            onLine(value.slice(0, selectionStart).split('\n').length)
          }
        />
      </div>
    </div>
  );
}
