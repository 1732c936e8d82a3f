import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';

import { IconButton } from '../common/buttons';

const NEAR_PX = 24;
const PRELOAD_PX = 300;

interface ScrollerProps {
  /** Identifies the first item. When it gets smaller, items were added above. */
  first: number;
  /** When this changes, the view goes to the end. */
  jump?: number;
  endLabel: string;
  onNearTop: () => void;
  onFollow: (following: boolean) => void;
  children: ReactNode;
}

/** Stays at the end as the content grows, until the reader scrolls up or opens something. */
export function Scroller({ first, jump, endLabel, onNearTop, onFollow, children }: ScrollerProps) {
  const viewport = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  const last = useRef({ following, first, top: 0, height: 0 });

  const follow = (value: boolean) => {
    last.current.following = value;
    setFollowing(value);
  };
  useEffect(() => onFollow(following), [following, onFollow]);
  useEffect(() => follow(true), [jump]);

  useLayoutEffect(() => {
    const [element, inner] = [viewport.current, content.current];
    if (!element || !inner) return;
    // At once: a scroll event still on its way would be taken for the reader leaving the end again.
    if (following) element.scrollTop = last.current.top = element.scrollHeight - element.clientHeight;
    const observer = new ResizeObserver(() => {
      if (last.current.following) element.scrollTop = element.scrollHeight;
      else if (distanceToEnd(element) < NEAR_PX) follow(true);
      Object.assign(last.current, { top: element.scrollTop, height: element.scrollHeight });
    });
    observer.observe(element);
    observer.observe(inner);
    return () => observer.disconnect();
  }, [following]);

  useLayoutEffect(() => {
    const element = viewport.current;
    if (element && first < last.current.first)
      element.scrollTop += element.scrollHeight - last.current.height;
    last.current.first = first;
  }, [first]);

  const scrolled = (element: HTMLElement) => {
    const upwards = element.scrollTop < last.current.top;
    last.current.top = element.scrollTop;
    if (distanceToEnd(element) < (upwards ? 2 : NEAR_PX)) follow(true);
    else if (upwards) follow(false);
    if (upwards && element.scrollTop < PRELOAD_PX) onNearTop();
  };

  const goToEnd = () => {
    // The button is about to go, and would take the focus with it.
    viewport.current?.focus();
    follow(true);
  };

  return (
    <div className="timon-scroller">
      <div
        ref={viewport}
        className="timon-viewport"
        role="log"
        aria-label="Conversation"
        tabIndex={0}
        onScroll={event => scrolled(event.currentTarget)}
        onClickCapture={event => {
          if ((event.target as Element).closest('[aria-expanded="false"]')) follow(false);
        }}
      >
        <div ref={content} className="timon-parts">
          {children}
        </div>
      </div>
      {!following && <IconButton icon="down" label={endLabel} onClick={goToEnd} />}
    </div>
  );
}

function distanceToEnd(element: HTMLElement): number {
  return element.scrollHeight - element.scrollTop - element.clientHeight;
}
