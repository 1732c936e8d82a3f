import { useRef } from 'react';

import { Button, LinkButton } from '../common/buttons';
import { formKeys } from '../common/keys';
import { type LineComment, placeOf, type Review } from './review';

/** An unsent comment under its line. What is typed is in the draft at once. */
export function LineNote({
  review,
  remark,
  editing
}: {
  review: Review;
  remark: LineComment;
  editing: boolean;
}) {
  const element = useRef<HTMLDivElement>(null);
  const backToLine = () => element.current?.previousElementSibling?.querySelector('button')?.focus();
  const finish = () => {
    backToLine();
    review.finish();
  };
  const remove = () => {
    backToLine();
    review.drop(remark);
  };
  return (
    <div ref={element} className="timon-line-note">
      {editing ? (
        <form
          className="timon-task-form"
          onKeyDown={formKeys(finish)}
          onSubmit={event => {
            event.preventDefault();
            finish();
          }}
        >
          <textarea
            rows={3}
            aria-label={`Your comment on ${placeOf(remark)}`}
            placeholder="What should change here?"
            value={remark.text}
            autoFocus
            onFocus={({ target }) => target.setSelectionRange(target.value.length, target.value.length)}
            onChange={event => review.write(remark, event.target.value)}
          />
          <div className="timon-actions">
            <Button type="submit" look="primary" title="Add to the review (Ctrl+Enter)">
              Add to the review
            </Button>
            <Button onClick={remove}>Remove</Button>
          </div>
        </form>
      ) : (
        <>
          <p className="timon-task-typed">{remark.text}</p>
          <div className="timon-actions timon-hint">
            <span className="timon-badge">not sent</span>
            <LinkButton onClick={() => review.begin(remark)}>Edit</LinkButton>
            <LinkButton onClick={remove}>Remove</LinkButton>
          </div>
        </>
      )}
    </div>
  );
}
