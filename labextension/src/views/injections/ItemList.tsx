import { type ReactNode, useState } from 'react';

import type { Injection } from '../../api/generated';
import { LinkButton } from '../common/buttons';
import { CopyButton } from '../common/CopyButton';
import { counted } from '../common/format';
import type { Loaded } from '../common/hooks';
import { useLacking } from '../common/rights';
import { Failure, Loading, Problem } from '../common/states';
import { type Editing, ItemRow } from './ItemRow';
import { type HeldDoc, SourceEditor } from './SourceEditor';
import { about, sum, wholeText } from './wording';

export interface Selection {
  /** The name of the item that was opened last. */
  item?: string;
  onItem?: (name: string) => void;
}

interface ItemListProps extends Selection {
  loaded: Loaded<Injection[]>;
  agent?: string;
  held?: HeldDoc;
  /** The names of the items whose source has changed since. */
  changed?: string[];
  /** Whether to offer writing the global instructions, if there are none. */
  takesInstructions?: boolean;
  /** What the list is of. */
  children: ReactNode;
}

/** Two rules can start with the same words, and a doc can be named as a file of the working folder is. */
function withLabels(items: Injection[]): [string, Injection][] {
  const seen = new Map<string, number>();
  return items.map(item => {
    const count = (seen.get(item.name) ?? 0) + 1;
    seen.set(item.name, count);
    return [count > 1 ? `${item.name} (${count})` : item.name, item];
  });
}

const identity = ({ kind, key, name }: Injection) => `${kind} ${key ?? name}`;

export function ItemList(props: ItemListProps) {
  const { loaded, agent, held, changed, item: chosen = '', onItem } = props;
  const [query, setQuery] = useState('');
  const [opened, setOpened] = useState(new Set([chosen]));
  const [lastChosen, setLastChosen] = useState(chosen);
  if (chosen !== lastChosen) {
    setLastChosen(chosen);
    setOpened(new Set(opened).add(chosen));
  }
  const privileged = useLacking('agents:privileged-config');
  const manage = useLacking('agents:manage');
  const lacking = {
    instructions: privileged,
    role: manage,
    doc: manage,
    skill: useLacking('skills:manage'),
    rule: useLacking('memory:manage')
  };
  const { value: items, error, reload } = loaded;
  if (!items) {
    return error ? (
      <Failure title="The prompt cannot be shown" message={error} retry={reload} />
    ) : (
      <Loading />
    );
  }

  const editing: Editing = { agent, held, lacking, onSaved: reload };
  const labelled = withLabels(items);
  const injected = items.filter(item => item.number !== null);
  const heaviest = injected.reduce((most, item) => Math.max(most, item.tokens), 1);
  const patternOf = (text: string) =>
    text.trim() ? new RegExp(`(${text.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i') : null;
  const holding = (pattern: RegExp | null) =>
    labelled.filter(([, item]) => !pattern || pattern.test(item.text) || pattern.test(item.name));
  const sought = patternOf(query);
  const wanted = new Set(holding(sought).map(([label]) => label));
  const allOpen = [...wanted].every(label => opened.has(label));
  const changedSince = new Set(changed);

  const search = (text: string) => {
    const pattern = patternOf(text);
    setQuery(text);
    setOpened(new Set(pattern ? holding(pattern).map(([label]) => label) : [chosen]));
  };
  const toggle = (label: string) => {
    const next = new Set(opened);
    const closed = next.delete(label);
    setOpened(closed ? next : next.add(label));
    if (!closed || label === chosen) onItem?.(closed ? '' : label);
  };
  const rows = (inPrompt: boolean) =>
    labelled
      .filter(([, item]) => (item.number !== null) === inPrompt)
      .map(([label, item]) => (
        <ItemRow
          key={identity(item)}
          item={item}
          share={inPrompt ? item.tokens / heaviest : 0}
          open={opened.has(label)}
          unwanted={!wanted.has(label)}
          sought={sought}
          changedSince={inPrompt && changedSince.has(item.name)}
          editing={editing}
          onToggle={() => toggle(label)}
        />
      ));

  return (
    <div className="timon-body timon-injections">
      {props.children}
      <Problem message={error}>
        <LinkButton onClick={reload}>Try again</LinkButton>
      </Problem>
      <Totals injected={injected} />
      <div className="timon-injections-tools">
        <input
          aria-label="Find in the prompt"
          placeholder="Find in the prompt"
          value={query}
          onChange={event => search(event.target.value)}
        />
        <LinkButton onClick={() => setOpened(new Set(allOpen ? [] : wanted))}>
          {allOpen ? 'Fold all' : 'Unfold all'}
        </LinkButton>
        <CopyButton label="Copy the whole prompt" text={() => wholeText(injected)} />
      </div>
      {wanted.size === 0 && <p className="timon-muted">No item has “{query.trim()}”.</p>}
      <ol aria-label="Injected items">{rows(true)}</ol>
      {labelled.some(([label, item]) => item.number === null && wanted.has(label)) && (
        <section aria-label="Files of the working folder">
          <p className="timon-hint">In the working folder. Not injected: the CLI may read them by itself.</p>
          <ul>{rows(false)}</ul>
        </section>
      )}
      {props.takesInstructions && !items.some(item => item.kind === 'instructions') && (
        <NewInstructions lacking={privileged} onSaved={reload} />
      )}
      <p className="timon-hint">
        Token counts are estimates, made offline. The messages, the tools and the CLI’s own prompt are not in
        this list.
      </p>
    </div>
  );
}

function Totals({ injected }: { injected: Injection[] }) {
  const catalogue = injected.filter(item => item.mode === 'catalogue');
  const which = counted(catalogue.length, 'catalogue skill');
  return (
    <p role="status">
      <strong>{about(sum(injected, 'tokens'))} tokens</strong> in {counted(injected.length, 'item')}.{' '}
      {catalogue.length > 0 && (
        <span className="timon-muted">
          Reading the {which} would add {about(sum(catalogue, 'read_tokens'))}.
        </span>
      )}
    </p>
  );
}

function NewInstructions({ lacking, onSaved }: { lacking?: string; onSaved: () => void }) {
  const [writing, setWriting] = useState(false);
  if (writing) {
    const item = { kind: 'instructions', key: null } as const;
    return <SourceEditor item={item} onSaved={onSaved} onDone={() => setWriting(false)} />;
  }
  return (
    <p className="timon-hint">
      There are no global instructions, which every agent would be told.{' '}
      <LinkButton disabled={Boolean(lacking)} onClick={() => setWriting(true)}>
        Write them
      </LinkButton>{' '}
      {lacking}
    </p>
  );
}
