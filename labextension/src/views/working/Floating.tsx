import { type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';

import { moveFocusWithArrows } from '../common/Popover';

const MARGIN = 4;

interface FloatingProps {
  label: string;
  /** It opens below this. */
  anchor: HTMLElement;
  /** A menu takes the keyboard, and gives it back. */
  role: 'menu' | 'group';
  onClose: () => void;
  children: ReactNode;
}

/** A box that no click opens. The browser would close its own kind as the right button comes up. */
export function Floating({ label, anchor, role, onClose, children }: FloatingProps) {
  const box = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    element.popover = 'manual';
    element.showPopover();
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const fitsBelow = bottom + element.offsetHeight <= window.innerHeight;
    element.style.left = `${Math.max(MARGIN, Math.min(left, window.innerWidth - element.offsetWidth - MARGIN))}px`;
    element.style.top = `${fitsBelow ? bottom : Math.max(MARGIN, top - element.offsetHeight)}px`;
    if (role === 'menu') element.querySelector<HTMLElement>('button:enabled')?.focus({ preventScroll: true });
  }, [anchor, role]);

  useEffect(() => {
    const isInside = ({ target }: Event) => box.current?.contains(target as Node) ?? false;
    const pressed = (event: PointerEvent) => !isInside(event) && onClose();
    const typed = (event: KeyboardEvent) => {
      if (event.key !== 'Escape' && event.key !== 'Tab') return;
      if (role === 'menu') anchor.focus();
      onClose();
    };
    const ended = new AbortController();
    window.addEventListener('pointerdown', pressed, { capture: true, signal: ended.signal });
    window.addEventListener('keydown', typed, { capture: true, signal: ended.signal });
    return () => ended.abort();
  }, [anchor, role, onClose]);

  return (
    <div ref={box} className="timon-popover" role={role} aria-label={label} onKeyDown={moveFocusWithArrows}>
      {children}
    </div>
  );
}
