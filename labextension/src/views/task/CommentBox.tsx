import { type KeyboardEvent, useCallback, useLayoutEffect, useRef, useState } from 'react';

import type { Task } from '../../api/generated';
import { loadDraft, useKeptText } from '../chat/drafts';
import { useCompletions } from '../chat/mentions';
import { IconButton } from '../common/buttons';
import { useTask } from '../common/hooks';
import { Problem } from '../common/states';
import { useCatalogue, useServices } from '../services';
import { agentsFor, projectFirst } from '../stages/names';

export function CommentBox({ task, onSent }: { task: Task; onSent: () => void }) {
  const { client } = useServices();
  const { agents } = useCatalogue();
  const { busy, error, run } = useTask();
  const key = `task-comment:${task.id}`;
  const [text, setText] = useKeptText(key);
  const input = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const caretOwed = useRef(false);

  const { project } = task;
  const find = useCallback(
    (query: string) =>
      Promise.resolve(
        projectFirst(agentsFor(agents, 'mention'), { project }).filter(name =>
          name.toLowerCase().includes(query.toLowerCase())
        )
      ),
    [agents, project]
  );
  const source = { label: 'Agents', noMatch: 'No agent matches.', pauseMs: 0, find };
  const names = useCompletions(source, text, caret, (from, to, name) => {
    caretOwed.current = true;
    setCaret(from + name.length);
    setText(text.slice(0, from) + name + text.slice(to));
  });
  useLayoutEffect(() => {
    if (caretOwed.current) input.current?.setSelectionRange(caret, caret);
    caretOwed.current = false;
  }, [caret]);

  const ready = text.trim() !== '' && !busy;
  const send = async () => {
    await client.call('task.comment', { task_id: task.id, text });
    const typedSince = loadDraft(key).text;
    setText(typedSince.startsWith(text) ? typedSince.slice(text.length) : typedSince);
    onSent();
  };
  const keyDown = (event: KeyboardEvent) => {
    if (!names.takesKey(event)) {
      if (event.key !== 'Enter' || event.shiftKey) return;
      if (ready) run(send);
    }
    event.preventDefault();
    event.stopPropagation();
  };
  const reader = task.status === 'running' && task.agent;
  return (
    <>
      <Problem message={error && `Not sent. ${error}`} />
      <div className="timon-composer timon-task-composer">
        {names.list}
        <div className="timon-growing" data-text={text}>
          <textarea
            ref={input}
            rows={1}
            aria-label="Comment"
            placeholder={reader ? `Comment; ${reader} reads it` : 'Comment; @name asks an agent'}
            value={text}
            {...names.attributes}
            onChange={event => {
              setCaret(event.target.selectionStart);
              setText(event.target.value);
            }}
            onSelect={event => setCaret(event.currentTarget.selectionStart)}
            onKeyDown={keyDown}
          />
        </div>
        <IconButton
          icon="send"
          look="primary"
          label="Send the comment"
          title="Send (Enter)"
          disabled={!ready}
          onClick={() => run(send)}
        />
      </div>
    </>
  );
}
