import { useEffect, useRef, useState } from 'react';

import { messageOf } from '../../api/transport';
import { LinkButton } from '../common/buttons';
import { Problem } from '../common/states';
import type { Piece } from './halves';

/** Lends a plugin an element that React leaves alone. What the plugin throws is shown in its place. */
export function PieceBox({ piece }: { piece: Piece }) {
  const holder = useRef<HTMLDivElement>(null);
  const [round, setRound] = useState(0);
  const [failure, setFailure] = useState<{ piece: Piece; round: number; message: string }>();
  useEffect(() => {
    const [element, ending] = [document.createElement('div'), new AbortController()];
    element.className = 'timon-plugin-piece';
    holder.current?.append(element);
    void (async () => {
      try {
        await piece.render(element, ending.signal);
      } catch (error) {
        if (ending.signal.aborted) return;
        console.warn(`“${piece.title}” could not be shown.`, error);
        setFailure({ piece, round, message: messageOf(error) });
      }
    })();
    return () => {
      ending.abort();
      element.remove();
    };
  }, [piece, round]);
  return (
    <>
      {failure?.piece === piece && failure.round === round && (
        <Problem message={`This could not be shown. ${failure.message}`}>
          <LinkButton onClick={() => setRound(round + 1)}>Try again</LinkButton>
        </Problem>
      )}
      <div ref={holder} />
    </>
  );
}
