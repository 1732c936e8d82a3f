/** The widget for a page that has no Jupyter server, such as VS Code's. */
import { startServices } from '../views/services';
import { barHost, showBar } from './kernelHost';
import { FALLBACK_THEME } from './kernelTheme';
import { type Channel, KernelTransport } from './kernelTransport';
import { type Renderer, widgetRenderer } from './render';

const BUSY = 'Waiting for the kernel, which answers between cells. If it has stopped, run this cell again.';

type View = Parameters<Renderer['render']>[0] & { model: Channel; signal: AbortSignal };

/** Each view has services of its own: two widgets may be of different kernels, or of different homes. */
function show(view: View): void {
  const { model, el, signal } = view;
  if (signal.aborted) return;
  const bars = Object.assign(document.createElement('div'), { className: 'timon', style: 'height: auto' });
  // Or the notebook would take Enter and Space from the bars' buttons.
  bars.addEventListener('keydown', event => event.stopPropagation());
  bars.dataset.lmSuppressShortcuts = 'true';
  el.replaceChildren(bars);

  const transport = new KernelTransport(model);
  let busy: HTMLElement | null = null;
  transport.kernel.subscribe(() => {
    busy?.remove();
    busy = transport.kernel.get().busy ? showBar(bars, 'status', BUSY) : null;
  });
  const unmount = widgetRenderer(startServices(transport, barHost(bars, model))).render(view);
  signal.addEventListener('abort', () => {
    unmount();
    transport.close();
  });
}

/** Called once for a page, with the style sheet that the kernel sent. */
export function throughKernel(style: string): typeof show {
  document.head.append(
    Object.assign(document.createElement('style'), { textContent: FALLBACK_THEME + style })
  );
  return show;
}
