import type { TaskCard } from '../../api/generated';
import { Button, Icon } from '../common/buttons';
import { exactCount } from '../common/format';
import { named } from '../common/named';
import { Menu } from '../common/Popover';
import { useLacking, useMe } from '../common/rights';
import type { PageTarget } from '../page';
import { useCatalogue } from '../services';
import type { Filters } from './arrange';
import { someoneElse } from './progress';

interface ToolbarProps {
  filters: Filters;
  onFilter: (change: Partial<Filters>) => void;
  /** The filtered tasks that cannot go on without a person. */
  needing: TaskCard[];
  onlyNeeding: boolean;
  onOnlyNeeding: (only: boolean) => void;
  onDrawer: (drawer: PageTarget) => void;
}

export function Toolbar({ filters, onFilter, needing, onlyNeeding, onOnlyNeeding, onDrawer }: ToolbarProps) {
  const { agents, projects } = useCatalogue();
  const lacking = useLacking('agents:manage');
  const me = useMe();
  const who = needing.some(task => someoneElse(me, task)) ? 'a person' : 'you';
  const chosen = named(projects, filters.project);
  const settings = (chosen ? [chosen] : projects).map(({ name }) => ({
    label: `Settings of ${name}`,
    run: () => onDrawer({ settings: name })
  }));
  const columns = (chosen ? [chosen] : projects).map(({ name }, index) => ({
    label: `Add a column to ${name}`,
    run: () => onDrawer({ columns: name }),
    startsGroup: index === 0,
    lacking
  }));
  const create = { label: 'New project', run: () => onDrawer({ new: 'project' }), lacking };
  return (
    <div className="timon-filters timon-board-filters" role="search">
      <Choice
        label="Project"
        among={projects}
        value={filters.project}
        onChange={project => onFilter({ project })}
      />
      <Choice label="Agent" among={agents} value={filters.agent} onChange={agent => onFilter({ agent })} />
      <input
        aria-label="Search tasks"
        placeholder="Search tasks"
        data-key="/"
        maxLength={200}
        value={filters.search}
        onChange={event => onFilter({ search: event.target.value })}
      />
      {(needing.length > 0 || onlyNeeding) && (
        <Button
          data-needing
          title="Show only what is blocked, or has a card to answer"
          aria-pressed={onlyNeeding}
          onClick={() => onOnlyNeeding(!onlyNeeding)}
        >
          <Icon name="people" />
          {exactCount(needing.length)} {needing.length === 1 ? 'needs' : 'need'} {who}
        </Button>
      )}
      <Menu
        label="Projects"
        icon="settings"
        items={[...settings, ...columns, { ...create, startsGroup: settings.length > 0 }]}
      />
    </div>
  );
}

function Choice(props: {
  label: string;
  among: { name: string }[];
  value: string;
  onChange: (name: string) => void;
}) {
  const value = named(props.among, props.value)?.name ?? props.value;
  return (
    <select
      aria-label={props.label}
      data-set={value !== ''}
      value={value}
      onChange={event => props.onChange(event.target.value)}
    >
      {[...new Set(['', ...props.among.map(each => each.name), value])].map(name => (
        <option key={name} value={name}>
          {name || `All ${props.label.toLowerCase()}s`}
        </option>
      ))}
    </select>
  );
}
