import { type KeyboardEvent, type SyntheticEvent, useEffect, useLayoutEffect, useRef, useState } from 'react';

import { isRunning } from '../../api/catalogue';
import type { Attachment, Mission } from '../../api/generated';
import { Icon, IconButton, LinkButton } from '../common/buttons';
import { Menu } from '../common/Popover';
import { lackOf, useMe } from '../common/rights';
import { Problem } from '../common/states';
import { attempt, useServices, useStore } from '../services';
import { useMentions } from './mentions';
import type { ChatSession } from './session';
import type { Writing } from './writing';

interface ComposerProps {
  session: ChatSession;
  mission: Mission | null;
  /** Its present name. The mission has the one that it was read with. */
  agent: string;
}

export function Composer({ session, mission, agent }: ComposerProps) {
  const running = isRunning(mission);
  const whileRunning = mission?.open_requests ? 'Answer on the card first' : 'Queue a follow-up';
  return (
    <MessageBox
      session={session}
      agent={agent}
      running={running}
      owner={mission?.owner}
      placeholder={running ? whileRunning : `Message ${agent}`}
    />
  );
}

interface MessageBoxProps {
  session: Writing;
  /** In whose folder `@` looks for paths. */
  agent: string;
  running: boolean;
  placeholder: string;
  stopLabel?: string;
  /** Whose mission it writes to. */
  owner?: string;
}

export function MessageBox({
  session,
  agent,
  running,
  placeholder,
  stopLabel = 'Stop',
  owner
}: MessageBoxProps) {
  const { host } = useServices();
  const { text, attachments, sending, sendError, wantsFocus } = useStore(session);
  const input = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const caretAfterEdit = useRef<number | null>(null);
  const lacking = lackOf(useMe(), { needs: 'missions:run', owner });
  const hasContent = text.trim() !== '' || attachments.length > 0;

  const replace = (from: number, to: number, insertion: string) => {
    caretAfterEdit.current = from + insertion.length;
    setCaret(caretAfterEdit.current);
    session.edit({ text: text.slice(0, from) + insertion + text.slice(to) });
    session.focus();
  };
  const mentions = useMentions(agent, text, caret, replace);

  useLayoutEffect(() => {
    const position = caretAfterEdit.current;
    if (position !== null) input.current?.setSelectionRange(position, position);
    caretAfterEdit.current = null;
  }, [text]);

  useEffect(() => {
    if (!wantsFocus) return;
    input.current?.focus();
    session.update({ wantsFocus: false });
  }, [session, wantsFocus]);

  const send = (interrupt: boolean) => {
    void session.send({ interrupt });
    session.focus();
  };
  const keyDown = (event: KeyboardEvent) => {
    if (mentions.takesKey(event)) event.preventDefault();
    else if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      send(event.ctrlKey || event.metaKey);
    }
  };
  const takeFiles = (event: SyntheticEvent, files: FileList) => {
    if (!files.length) return;
    event.preventDefault();
    attempt(host, () => session.attachFiles([...files]));
  };
  const attachItems = [
    ...(host.notebook ? [{ label: 'The active cell', run: () => session.attachActiveCell() }] : []),
    { label: 'A file or image from this computer…', run: () => session.attachFiles() },
    {
      label: "A path in the agent's folder (@)",
      run: () => replace(text.length, text.length, /\S$/.test(text) ? ' @' : '@')
    }
  ];

  if (lacking) return <p className="timon-hint">You can only read here. {lacking}</p>;
  return (
    <>
      <Problem message={sendError && `Not sent. ${sendError}`} />
      <div
        className="timon-composer"
        onDragOver={event => event.preventDefault()}
        onDrop={event => takeFiles(event, event.dataTransfer.files)}
      >
        {mentions.list}
        <Chips attachments={attachments} onChange={kept => session.edit({ attachments: kept })} />
        <div className="timon-growing" data-text={text}>
          <textarea
            ref={input}
            rows={1}
            aria-label="Message"
            placeholder={placeholder}
            value={text}
            {...mentions.attributes}
            onChange={event => {
              setCaret(event.target.selectionStart);
              session.edit({ text: event.target.value });
            }}
            onSelect={event => setCaret(event.currentTarget.selectionStart)}
            onKeyDown={keyDown}
            onPaste={event => {
              // Spreadsheets put a picture of the cells on the clipboard, beside their text.
              if (!event.clipboardData.getData('text/plain').includes('\t'))
                takeFiles(event, event.clipboardData.files);
            }}
          />
        </div>
        <div className="timon-row">
          <Menu label="Attach" icon="attach" items={attachItems} />
          <span className="timon-spacer" />
          {running && hasContent && (
            <LinkButton title="Stop this turn and send now (Ctrl+Enter)" onClick={() => send(true)}>
              Interrupt and send
            </LinkButton>
          )}
          {running && (
            <IconButton icon="stop" label={stopLabel} onClick={() => attempt(host, () => session.stop())} />
          )}
          <IconButton
            icon="send"
            look="primary"
            label={running ? 'Queue' : 'Send'}
            title={`${running ? 'Send when this turn ends' : 'Send'} (Enter)`}
            disabled={!hasContent || sending}
            onClick={() => send(false)}
          />
        </div>
      </div>
    </>
  );
}

function Chips({
  attachments,
  onChange
}: {
  attachments: Attachment[];
  onChange: (kept: Attachment[]) => void;
}) {
  if (!attachments.length) return null;
  return (
    <div className="timon-chips">
      {attachments.map(({ name, media_type = '', data }, index) => (
        <span key={index} className="timon-chip" title={name}>
          {data && /^image\/(png|jpeg|gif|webp)$/.test(media_type) ? (
            <img alt="" src={`data:${media_type};base64,${data}`} />
          ) : (
            <Icon name="file" />
          )}
          <span className="timon-ellipsis">{name}</span>
          <IconButton
            icon="close"
            label={`Remove ${name}`}
            onClick={() => onChange(attachments.toSpliced(index, 1))}
          />
        </span>
      ))}
    </div>
  );
}
