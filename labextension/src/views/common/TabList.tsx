import type { KeyboardEvent } from 'react';

interface TabListProps<Tab extends string> {
  label: string;
  tabs: readonly Tab[];
  chosen: Tab;
  onChoose: (tab: Tab) => void;
}

/** One stop for the Tab key, along which the arrows move. */
export function TabList<Tab extends string>({ label, tabs, chosen, onChoose }: TabListProps<Tab>) {
  const move = (event: KeyboardEvent) => {
    const at = tabs.indexOf(chosen);
    const steps = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -at, End: -at - 1 };
    const step = (steps as Partial<Record<string, number>>)[event.key];
    const next = step === undefined ? undefined : tabs.at((at + step) % tabs.length);
    if (!next) return;
    event.preventDefault();
    onChoose(next);
    event.currentTarget.querySelectorAll('button')[tabs.indexOf(next)]?.focus();
  };
  return (
    <div className="timon-tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map(tab => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === chosen}
          tabIndex={tab === chosen ? 0 : -1}
          onClick={() => onChoose(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
