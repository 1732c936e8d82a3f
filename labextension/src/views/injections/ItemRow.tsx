import { type CSSProperties, type ReactNode, useEffect, useRef, useState } from 'react';

import type { Injection } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { counted, exactCount } from '../common/format';
import { PageLink } from '../common/PageLink';
import { Prose } from '../common/states';
import { AllowedTools } from '../skills/facts';
import { type HeldDoc, SourceEditor } from './SourceEditor';
import { about, readCount, SCOPES, SECRET_NOTES, whyReadOnly } from './wording';

const MARKS_SHOWN = 200;

export interface Editing {
  /** Absent if the agent is not saved yet, or was deleted. */
  agent?: string;
  held?: HeldDoc;
  /** By kind: why the account may not edit it. */
  lacking: Partial<Record<Injection['kind'], string>>;
  onSaved: () => void;
}

interface ItemRowProps {
  item: Injection;
  /** Of the heaviest item's tokens. */
  share: number;
  open: boolean;
  /** The search leaves it out. */
  unwanted: boolean;
  sought: RegExp | null;
  changedSince: boolean;
  editing: Editing;
  onToggle: () => void;
}

export function ItemRow({
  item,
  share,
  open,
  unwanted,
  sought,
  changedSince,
  editing,
  onToggle
}: ItemRowProps) {
  const [edited, setEdited] = useState(false);
  const summary = useRef<HTMLButtonElement>(null);
  const wasEdited = useRef(false);
  useEffect(() => {
    if (wasEdited.current && !edited) summary.current?.focus({ preventScroll: true });
    wasEdited.current = edited;
  }, [edited]);
  // Neither folding nor searching may take away a text that is being written.
  if (unwanted && !edited) return null;
  const shown = open || edited;
  const reads = readCount(item);
  const mayEdit = item.editable && (item.kind !== 'doc' || editing.agent !== undefined);
  const lacking = editing.lacking[item.kind];
  const remarks = [
    item.note,
    item.secret && SECRET_NOTES[item.secret],
    whyReadOnly(item),
    mayEdit && lacking
  ];

  return (
    <li className="timon-injection" data-kind={item.kind} aria-label={item.name}>
      <button
        ref={summary}
        type="button"
        className="timon-injection-summary"
        aria-expanded={shown}
        onClick={edited ? undefined : onToggle}
      >
        <span className="timon-injection-number">{item.number}</span>
        <span className="timon-injection-title">
          <strong>{item.name}</strong>
          {item.mode && <Badge>{item.mode === 'import' ? 'imported' : 'catalogue'}</Badge>}
          {item.scope && <Badge title="The scope that it came from">{SCOPES[item.scope]}</Badge>}
          {reads && (
            <Badge
              warning={Boolean(item.measured && item.missions_offered && !item.reads)}
              title="In the last 30 days"
            >
              {reads}
            </Badge>
          )}
          {item.kind === 'folder_file' && <Badge>read-only</Badge>}
          {item.secret && <Badge warning>vault value</Badge>}
          {changedSince && <Badge warning>changed since</Badge>}
        </span>
        <span
          className="timon-injection-weight"
          title={`About ${counted(item.tokens, 'token')}`}
          style={{ '--timon-share': share } as CSSProperties}
        >
          {about(item.tokens)}
        </span>
        <Icon name={shown ? 'caretDown' : 'caretRight'} />
      </button>
      {shown && (
        <div className="timon-injection-body">
          <div className="timon-row">
            <Source item={item} agent={editing.agent} />
            <span className="timon-spacer" />
            {!edited && item.text && <CopyButton label="Copy the text" text={() => item.text} />}
            {!edited && mayEdit && (
              <Button disabled={Boolean(lacking)} title={lacking} onClick={() => setEdited(true)}>
                Edit
              </Button>
            )}
          </div>
          {edited ? (
            <SourceEditor item={item} {...editing} onDone={() => setEdited(false)} />
          ) : (
            <>
              {item.text && <pre className="timon-injection-text">{marked(item.text, sought)}</pre>}
              <Reading item={item} />
              <AllowedTools tools={item.allowed_tools} />
              <p className="timon-hint">
                {remarks.some(Boolean) && <Prose text={remarks.filter(Boolean).join(' ')} />}
              </p>
            </>
          )}
        </div>
      )}
    </li>
  );
}

function Badge({ warning, ...props }: { warning?: boolean; title?: string; children: ReactNode }) {
  return <span className="timon-badge" data-warning={warning} {...props} />;
}

function marked(text: string, sought: RegExp | null): ReactNode {
  const pieces = sought ? text.split(sought) : [text];
  const rest = pieces.splice(2 * MARKS_SHOWN).join('');
  return [...pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece)), rest];
}

function Source({ item: { kind, key, source }, agent }: { item: Injection; agent?: string }) {
  if (!source) return null;
  if (source.startsWith('/')) {
    return (
      <span className="timon-muted" data-code="true">
        {source}
      </span>
    );
  }
  const link =
    kind === 'role'
      ? { page: 'roles' as const, target: { role: key ?? '' } }
      : { page: 'memory' as const, target: { agent } };
  return (
    <PageLink {...link} otherwise={<span className="timon-hint">{source}</span>}>
      {source}
    </PageLink>
  );
}

function Reading({ item }: { item: Injection }) {
  const { measured, reads, missions_read: read, missions_offered: offered, read_tokens: cost } = item;
  return (
    <p className="timon-hint">
      {cost !== null && `Reading it adds ${about(cost)} tokens, which are not in the total. `}
      {measured === false && 'This backend cannot call skill_get, so reads are not measured.'}
      {measured &&
        (offered
          ? `In the last 30 days it was read at least ${counted(reads ?? 0, 'time')}, in ${exactCount(read ?? 0)} ` +
            `of the ${counted(offered, 'mission')} that had it. Not every read can be seen.`
          : 'No mission of this agent had it in the last 30 days.')}
    </p>
  );
}
