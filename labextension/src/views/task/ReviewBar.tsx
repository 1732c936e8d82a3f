import type { Diff, Task } from '../../api/generated';
import { Button, LinkButton } from '../common/buttons';
import { TextField } from '../common/Field';
import { counted } from '../common/format';
import { attempt, useServices, useStore } from '../services';
import { Form } from './Form';
import { Remark } from './Remark';
import { findAgain, type LineComment, placeOf, reviewOf } from './review';

const asText = (each: LineComment) => `${each.path}, ${placeOf(each)}:\n> ${each.quote}\n${each.text}`;

interface ReviewBarProps {
  task: Task;
  diff: Diff | undefined;
  /** Offers itself even while there is nothing to send. */
  inviting: boolean;
  onSent: () => void;
}

/** Gathers the line comments, and sends them together. */
export function ReviewBar({ task, diff, inviting, onSent }: ReviewBarProps) {
  const { client, host } = useServices();
  const review = reviewOf(task.id);
  const { note, open } = useStore(review);
  const lines = review.written;
  const possible = task.actions.includes('request_changes');
  const drafted = lines.length > 0 || note.trim() !== '';
  const action = possible ? 'Request changes' : 'Post as a comment';

  const discard = async () => {
    const question = { title: 'Discard your review?', body: 'It has not been sent.', action: 'Discard' };
    if (await host.confirm(question)) review.update({ note: '', remarks: [], editing: null });
  };
  const send = async () => {
    const task_id = task.id;
    await (possible
      ? client.call('task.request_changes', { task_id, note, lines })
      : client.call('task.comment', { task_id, text: [note, ...lines.map(asText)].join('\n\n') }));
    review.drop(...lines);
    const typedSince = review.get().note;
    review.update({
      note: typedSince.startsWith(note) ? typedSince.slice(note.length).trimStart() : typedSince
    });
    onSent();
  };

  if (!open) {
    if (!drafted && !(inviting && possible)) return null;
    const unsent = lines.length ? counted(lines.length, 'line comment') : 'A note';
    return (
      <div className="timon-actions" role="group" aria-label="Your review">
        <span className={drafted ? 'timon-spacer' : 'timon-spacer timon-hint'}>
          {drafted ? `${unsent}, not sent yet` : "Click a line's number to comment."}
        </span>
        {drafted && <LinkButton onClick={() => attempt(host, discard)}>Discard…</LinkButton>}
        <Button look={drafted ? 'primary' : 'plain'} onClick={() => review.update({ open: true })}>
          {action}…
        </Button>
      </div>
    );
  }
  return (
    <Form
      keepsText
      label="Your review"
      action={action}
      ready={drafted}
      submit={send}
      onClose={() => review.update({ open: false })}
    >
      {lines.length > 0 && (
        <div className="timon-task-remarks">
          {lines.map((each, index) => (
            <Remark key={index} remark={each}>
              {diff && !findAgain(each, diff) && <span className="timon-badge">line has changed</span>}
              <LinkButton onClick={() => review.drop(each)}>Remove</LinkButton>
            </Remark>
          ))}
        </div>
      )}
      <TextField
        label={lines.length ? 'Anything else?' : 'What should change?'}
        hint={
          possible
            ? `It goes back to ${task.assignee ?? 'its coder'}, on the same branch.`
            : 'The task can no longer go back to its coder.'
        }
        rows={2}
        value={note}
        onChange={typed => review.update({ note: typed })}
        autoFocus
      />
    </Form>
  );
}
