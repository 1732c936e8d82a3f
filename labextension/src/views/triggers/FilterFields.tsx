import { useId } from 'react';

import { Button, Icon, IconButton } from '../common/buttons';
import { type FilterDraft, withEntry } from './drafts';

const MOST = 20;

interface FilterFieldsProps {
  value: FilterDraft[];
  onChange: (filters: FilterDraft[]) => void;
  /** The fields that the payload is known to have. */
  paths: string[];
}

export function FilterFields({ value: filters, onChange, paths }: FilterFieldsProps) {
  const known = useId();
  return (
    <>
      {filters.map(({ field, op, value }, index) => {
        const change = (part: Partial<FilterDraft> | null) => onChange(withEntry(filters, index, part));
        return (
          <div key={index} role="group" className="timon-filter" aria-label={`Filter ${index + 1}`}>
            <input
              aria-label="Field"
              data-code
              list={known}
              placeholder={paths[1] ?? 'order.status'}
              spellCheck={false}
              value={field}
              onChange={event => change({ field: event.target.value })}
            />
            <select
              aria-label="Comparison"
              value={op}
              onChange={event => change({ op: event.target.value as FilterDraft['op'] })}
            >
              <option value="equals">equals</option>
              <option value="contains">contains</option>
              <option value="regex">matches the regex</option>
            </select>
            <input
              aria-label="Value"
              data-code
              spellCheck={false}
              value={value}
              onChange={event => change({ value: event.target.value })}
            />
            <IconButton icon="close" label={`Remove filter ${index + 1}`} onClick={() => change(null)} />
          </div>
        );
      })}
      <datalist id={known}>
        {paths.map(path => (
          <option key={path} value={path} />
        ))}
      </datalist>
      <div className="timon-actions">
        <Button
          disabled={filters.length >= MOST}
          onClick={() => onChange([...filters, { field: '', op: 'equals', value: '' }])}
        >
          <Icon name="add" /> Add a filter
        </Button>
        {!filters.length && <span className="timon-hint">Without one, it runs each time.</span>}
      </div>
    </>
  );
}
