import { useState } from 'react';

import type { ChatTarget } from '../chat/session';
import { Popover } from '../common/Popover';
import { useWidth } from '../common/useWidth';
import { attempt, useServices, useStore } from '../services';
import { OptionsMenu } from './menus';
import { TabList } from './TabList';
import { fit, STATES, type Tab } from './tabs';
import { StateBadge } from './TabView';
import { useWorking } from './working';

/** They follow working.css. A name that is wider than its letters suggest is cut short. */
const WIDTHS = { face: 32, tab: 56, letter: 7, count: 26, widestTab: 200, options: 24, more: 54 };
/** With room for fewer names, faces say more. */
const FEWEST_NAMES = 3;

const faceWidth = () => WIDTHS.face;
const tabWidth = ({ label, atWork }: Tab) =>
  Math.min(WIDTHS.tab + label.length * WIDTHS.letter + (atWork > 1 ? WIDTHS.count : 0), WIDTHS.widestTab);

function inLine(tabs: Tab[], width: number, look: 'tabs' | 'faces') {
  const [room, widthOf] = [width - WIDTHS.options, look === 'tabs' ? tabWidth : faceWidth];
  const all = fit(tabs, room, widthOf);
  return { look, ...(all.rest.length ? fit(tabs, room - WIDTHS.more, widthOf) : all) };
}

interface StripProps {
  look: 'tabs' | 'faces';
  onOpen: (chat: ChatTarget) => unknown;
}

/** One line of tabs or faces, and a list of those that do not fit. With none to show, there is no line. */
export function WorkingStrip({ look: wanted, onOpen }: StripProps) {
  const { host, client } = useServices();
  const live = useStore(client.link).state === 'live';
  const { working, tabs } = useWorking();
  const [element, setElement] = useState<HTMLElement | null>(null);
  const width = useWidth(element);
  // Above a chat, the face of that chat alone would say nothing.
  if (tabs.every(tab => wanted === 'faces' && tab.open && !tab.pinned && !tab.members)) return null;

  const asWanted = inLine(tabs, width, wanted);
  const cramped = asWanted.shown.length < Math.min(tabs.length, FEWEST_NAMES);
  const { look, shown, rest } = cramped ? inLine(tabs, width, 'faces') : asWanted;
  const open = (tab: Tab) => attempt(host, () => onOpen(working.chatOf(tab)));
  return (
    <div ref={setElement} className="timon-working-strip" data-live={live}>
      <TabList tabs={shown} look={look} onOpen={open} />
      {rest[0] && (
        <Popover
          label={`${rest.length} more. Most urgent: ${STATES[rest[0].state].toLowerCase()}`}
          className="timon-working-more"
          face={
            <>
              <StateBadge state={rest[0].state} />+{rest.length}
            </>
          }
        >
          {close => (
            <TabList
              tabs={rest}
              look="rows"
              onOpen={tab => {
                close();
                open(tab);
              }}
            />
          )}
        </Popover>
      )}
      <OptionsMenu />
    </div>
  );
}
