import { Button } from '../common/buttons';
import { Header } from '../common/Header';
import { Loading, Placeholder, Prose } from '../common/states';
import type { PageProps } from '../page';
import { attempt, useServices, useStore } from '../services';
import { halvesOf } from './halves';
import { PieceBox } from './PieceBox';

/** A page that a plugin added. The target is `{ plugin, page }`. */
export function PluginsOwnPage({ target: { plugin, page } }: PageProps) {
  const services = useServices();
  const { halves, listed } = useStore(halvesOf(services));
  const half = halves.find(each => each.plugin === plugin);
  const piece = half?.pages.find(each => each.id === page);
  if (half && piece) {
    return (
      <>
        <Header title={piece.title} badge={<span className="timon-badge">{half.name}</span>} />
        <div className="timon-body">
          <PieceBox piece={piece} />
        </div>
      </>
    );
  }
  if (!listed || half?.loading) return <Loading />;
  const { host } = services;
  const absent = half ? `The plugin ${half.name} has no such page.` : 'Its plugin is not running.';
  return (
    <Placeholder icon="puzzle" title="This page is not available">
      <p>
        <Prose text={half?.error ?? absent} />
      </p>
      <Button onClick={() => attempt(host, () => host.showPage?.('plugins', { plugin }))}>
        Show the plugins
      </Button>
    </Placeholder>
  );
}
