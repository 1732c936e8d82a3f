import { Icon } from '../common/buttons';
import { counted } from '../common/format';
import { type MenuItem, Popover } from '../common/Popover';
import { attempt, useServices } from '../services';
import type { Tab } from './tabs';
import { useWorking, type Working } from './working';

interface Item extends MenuItem {
  checked?: boolean;
  /** One of several, of which one is checked. */
  radio?: boolean;
}

export function Items({ items, close }: { items: Item[]; close: () => void }) {
  const { host } = useServices();
  return items.map(({ label, run, checked, radio, disabled, lacking, startsGroup }) => (
    <button
      key={label}
      type="button"
      className="timon-working-choice"
      role={checked === undefined ? 'menuitem' : radio ? 'menuitemradio' : 'menuitemcheckbox'}
      aria-checked={checked}
      title={lacking}
      disabled={disabled === true || lacking !== undefined}
      data-starts-group={startsGroup}
      onClick={() => {
        close();
        attempt(host, run);
      }}
    >
      {checked && <Icon name="check" />}
      {label}
    </button>
  ));
}

export function tabItems(working: Working, tab: Tab, upright: boolean): Item[] {
  const pins = working.get().tabs.filter(each => each.pinned);
  const place = tab.pinned ? pins.findIndex(each => each.key === tab.key) : pins.length;
  const before = (other: Tab | undefined) => () => working.pin(tab.key, other?.key);
  const isFirst = working.get().tabs[0]?.key === tab.key;
  return [
    tab.pinned
      ? { label: 'Unpin', run: () => working.unpin(tab.key) }
      : { label: 'Pin', run: before(undefined) },
    { label: 'Move to the start', run: before(pins[0]), disabled: isFirst },
    { label: upright ? 'Move up' : 'Move left', run: before(pins[place - 1]), disabled: isFirst },
    { label: upright ? 'Move down' : 'Move right', run: before(pins[place + 2]), disabled: !pins[place + 1] },
    { label: 'Hide until its next mission', run: () => working.hide([tab]), lacking: tab.stays }
  ];
}

function optionItems(working: Working): Item[] {
  const { choices, tabs, hidden } = working.get();
  const finished = tabs.filter(tab => !tab.atWork && !tab.stays);
  const show = (label: string, orchestrators_only: boolean): Item => ({
    label,
    radio: true,
    checked: choices.orchestrators_only === orchestrators_only,
    run: () => working.choose({ orchestrators_only })
  });
  const toggle = (label: string, option: 'group_by_project' | 'list_on_hover'): Item => ({
    label,
    checked: choices[option],
    run: () => working.choose({ [option]: !choices[option] })
  });
  return [
    show('All agents', false),
    show('Orchestrators only', true),
    { ...toggle('Group by project', 'group_by_project'), startsGroup: true },
    { ...toggle('List a project’s agents on hover', 'list_on_hover'), disabled: !choices.group_by_project },
    {
      label: 'Hide those that have finished',
      run: () => working.hide(finished),
      disabled: !finished.length,
      startsGroup: true
    },
    {
      label: hidden.length ? `Show ${counted(hidden.length, 'hidden tab')}` : 'Show hidden tabs',
      run: () => working.showHidden(),
      disabled: !hidden.length
    }
  ];
}

export function OptionsMenu() {
  const { working } = useWorking();
  const face = <Icon name="caretDown" />;
  return (
    <Popover label="Options of Working agents" className="timon-icon-button" face={face} role="menu">
      {close => <Items items={optionItems(working)} close={close} />}
    </Popover>
  );
}
