import type { ReactNode } from 'react';

import { LinkButton } from '../common/buttons';
import { Fold } from '../common/Fold';
import { Problem } from '../common/states';
import { useServices, useStore } from '../services';
import { halvesOf } from './halves';
import { PieceBox } from './PieceBox';

/** The plugins' widgets, each in a box that folds. */
export function PluginWidgets() {
  const store = halvesOf(useServices());
  const boxes = useStore(store).halves.flatMap(({ plugin, name, widgets, error }) => [
    ...widgets.map(piece => (
      <Box key={`${plugin}/${piece.id}`} title={piece.title} from={name}>
        <PieceBox piece={piece} />
      </Box>
    )),
    error && (
      <Box key={plugin} title={name} from={name}>
        <Problem message={error}>
          <LinkButton onClick={() => store.retry(plugin)}>Try again</LinkButton>
        </Problem>
      </Box>
    )
  ]);
  if (!boxes.some(Boolean)) return null;
  // The keys that move along the list of agents are not for a widget.
  return (
    <div className="timon-plugin-widgets" onKeyDown={event => event.stopPropagation()}>
      {boxes}
    </div>
  );
}

function Box({ title, from, children }: { title: string; from: string; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <Fold initiallyOpen summary={<strong title={`From the plugin ${from}`}>{title}</strong>}>
        {children}
      </Fold>
    </section>
  );
}
