import type { ReactNode } from 'react';

import { type LineComment, placeOf } from './review';

/** A line comment away from the diff, with the line that it is about. */
export function Remark({ remark, children }: { remark: LineComment; children?: ReactNode }) {
  return (
    <div className="timon-diff timon-task-remark">
      <div className="timon-diff-head">
        <span>
          {remark.path}, {placeOf(remark)}
        </span>
        {children}
      </div>
      {remark.quote.trim() && <pre data-side={remark.side}>{remark.quote}</pre>}
      <p className="timon-task-typed">{remark.text}</p>
    </div>
  );
}
