import { useEffect, useRef } from 'react';

import { useServices } from '../services';
import { isSafeFormula } from './math';

/** Typesetting is slow, so a formula that is still streaming waits for a pause. */
const SETTLE_MS = 80;

export function Formula({ tex, display }: { tex: string; display: boolean }) {
  const { host } = useServices();
  const element = useRef<HTMLSpanElement>(null);
  const typesets = host.typeset !== undefined && isSafeFormula(tex);

  useEffect(() => {
    const target = element.current;
    if (!target) return;
    target.textContent = tex;
    const timer = setTimeout(() => {
      target.textContent = display ? `\\[${tex}\\]` : `\\(${tex}\\)`;
      host.typeset?.(target);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [host, tex, display, typesets]);

  return (
    <span className="timon-formula" data-display={display}>
      {typesets ? <span ref={element} /> : <code>{tex}</code>}
    </span>
  );
}
