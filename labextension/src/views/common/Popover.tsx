import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';

import { attempt, useServices } from '../services';
import { Icon } from './buttons';
import type { IconName } from './icons';
import { lackOf, type Needs, useMe } from './rights';

const MARGIN = 4;

interface PopoverProps {
  label: string;
  className: string;
  face: ReactNode;
  /** The face has words. They are then the button's name, which is what a person who speaks to it says. */
  worded?: boolean;
  role?: 'dialog' | 'menu';
  /** The name by which a command finds it. */
  control?: string;
  children: (close: () => void) => ReactNode;
}

/** A button that opens a floating box. The browser keeps it on top, and closes it on Escape or a click outside. */
export function Popover({
  label,
  className,
  face,
  worded,
  role = 'dialog',
  control,
  children
}: PopoverProps) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const box = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  useLayoutEffect(() => {
    const [opener, element] = [button.current, box.current];
    if (!opener || !element) return;
    element.popover = 'auto';
    opener.popoverTargetElement = element;
    const toggled = () => setOpen(element.matches(':popover-open'));
    element.addEventListener('toggle', toggled);
    return () => element.removeEventListener('toggle', toggled);
  }, []);

  useLayoutEffect(() => {
    const [opener, element] = [button.current, box.current];
    if (!open || !opener || !element) return;
    const observer = new ResizeObserver(() => place(element, opener));
    observer.observe(element);
    (focusable(element)[0] ?? element).focus({ preventScroll: true });
    return () => observer.disconnect();
  }, [open]);

  return (
    <>
      <button
        ref={button}
        type="button"
        className={className}
        title={label}
        aria-label={worded ? undefined : label}
        aria-haspopup={role}
        aria-expanded={open}
        aria-controls={id}
        data-control={control}
      >
        {face}
      </button>
      <div
        ref={box}
        id={id}
        className="timon-popover"
        role={role}
        aria-label={label}
        tabIndex={-1}
        data-open={open}
        onKeyDown={role === 'menu' ? moveFocusWithArrows : undefined}
      >
        {open && children(() => box.current?.hidePopover())}
      </div>
    </>
  );
}

function place(box: HTMLElement, opener: HTMLElement): void {
  const anchor = opener.getBoundingClientRect();
  const view = opener.closest('.timon')?.getBoundingClientRect() ?? anchor;
  const rightmost = Math.min(view.right, window.innerWidth) - box.offsetWidth - MARGIN;
  const below = anchor.bottom + MARGIN;
  const fitsBelow = below + box.offsetHeight <= window.innerHeight;
  box.style.left = `${Math.max(MARGIN, Math.min(anchor.left, rightmost))}px`;
  box.style.top = `${fitsBelow ? below : Math.max(MARGIN, anchor.top - MARGIN - box.offsetHeight)}px`;
}

function focusable(container: HTMLElement): HTMLElement[] {
  return [...container.querySelectorAll<HTMLElement>(':is(button, input, select):enabled')];
}

export function moveFocusWithArrows(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = focusable(event.currentTarget);
  const index = items.indexOf(event.target as HTMLElement);
  items.at((index + step) % items.length)?.focus();
}

export interface MenuItem extends Needs {
  label: string;
  run: () => unknown;
  disabled?: boolean;
  /** The right that the account lacks for it, as `useLacking` words it. */
  lacking?: string;
  /** Draws a line above it. */
  startsGroup?: boolean;
}

export function Menu(props: { label: string; icon?: IconName; items: MenuItem[] }) {
  const { host } = useServices();
  const me = useMe();
  const items = props.items.map(item => ({ ...item, lacking: item.lacking ?? lackOf(me, item) }));
  const face = <Icon name={props.icon ?? 'ellipses'} />;
  return (
    <Popover label={props.label} className="timon-icon-button" face={face} role="menu">
      {close =>
        items.map((item, index) => (
          <button
            key={index}
            type="button"
            role="menuitem"
            title={item.lacking}
            disabled={item.disabled === true || item.lacking !== undefined}
            data-starts-group={item.startsGroup}
            onClick={() => {
              close();
              attempt(host, item.run);
            }}
          >
            {item.label}
          </button>
        ))
      }
    </Popover>
  );
}
