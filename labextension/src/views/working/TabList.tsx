import { type KeyboardEvent, type PointerEvent, useLayoutEffect, useRef, useState } from 'react';

import { attempt, useServices } from '../services';
import { followPress } from './drag';
import type { Tab } from './tabs';
import { type Look, TabView } from './TabView';
import { useWorking } from './working';

const BUTTONS = ':scope > .timon-working-tab > .timon-working-open';

interface TabListProps {
  tabs: Tab[];
  look: Look;
  onOpen: (tab: Tab) => void;
}

/** Tabs that can be walked with the arrows, dragged into order, and pulled out to dock their chat. */
export function TabList({ tabs, look, onOpen }: TabListProps) {
  const { host } = useServices();
  const { working } = useWorking();
  const list = useRef<HTMLDivElement>(null);
  const [before, setBefore] = useState<string | null>(null);
  const [stop, setStop] = useState(0);
  const buttons = () => [...(list.current?.querySelectorAll<HTMLElement>(BUTTONS) ?? [])];

  // A tab that is hidden or moved takes the keyboard with it.
  const focused = useRef<Element | null>(null);
  focused.current = list.current?.contains(document.activeElement) ? document.activeElement : null;
  useLayoutEffect(() => {
    if (!focused.current || document.activeElement !== document.body) return;
    const all = buttons();
    (all.find(each => each === focused.current) ?? all[stop] ?? all.at(-1))?.focus();
  });

  const press = (tab: Tab, { button, nativeEvent }: PointerEvent) => {
    if (button !== 0 || !list.current) return;
    const next = tabs[tabs.indexOf(tab) + 1]?.key ?? '';
    followPress(nativeEvent, list.current, {
      over: setBefore,
      drop: key => key !== tab.key && key !== next && attempt(host, () => working.pin(tab.key, key)),
      pullOut: host.dragChat && (at => attempt(host, () => host.dragChat?.(working.chatOf(tab), at)))
    });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const all = buttons();
    const here = all.indexOf(event.target as HTMLElement);
    const [back, forth] = look === 'rows' ? ['ArrowUp', 'ArrowDown'] : ['ArrowLeft', 'ArrowRight'];
    const to = { [back]: here - 1, [forth]: here + 1, Home: 0, End: -1 }[event.key];
    if (here < 0 || to === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    all.at(to % all.length)?.focus();
  };

  return (
    <div
      ref={list}
      className="timon-working-list"
      data-look={look}
      role="toolbar"
      aria-label="Working agents"
      aria-orientation={look === 'rows' ? 'vertical' : undefined}
      onKeyDown={onKeyDown}
      onFocus={({ target }) => buttons().includes(target) && setStop(buttons().indexOf(target))}
    >
      {tabs.map((tab, index) => (
        <TabView
          key={tab.key}
          tab={tab}
          look={look}
          onOpen={onOpen}
          onPress={event => press(tab, event)}
          landing={before === tab.key ? 'before' : before === '' && tab === tabs.at(-1) ? 'after' : undefined}
          tabStop={index === Math.min(stop, tabs.length - 1)}
        />
      ))}
    </div>
  );
}
