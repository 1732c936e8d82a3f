/** Questions and errors as bars above the view, since a sandboxed frame blocks `confirm` and `alert`. */
import type { Host } from '../views/host';
import { graphLibraryFromKernel } from './graphLoader';
import type { Channel } from './kernelTransport';

interface Choice {
  label: string;
  look?: 'danger';
  chosen?: () => void;
}

/** Returns the bar, which any of its buttons removes. */
export function showBar(
  parent: HTMLElement,
  role: string,
  text: string,
  choices: Choice[] = []
): HTMLElement {
  const bar = Object.assign(document.createElement('div'), { className: 'timon-banner', role });
  bar.ariaLabel = text;
  bar.append(Object.assign(document.createElement('span'), { textContent: text, style: 'flex: 1' }));
  for (const { label, look = 'plain', chosen } of choices) {
    const button = Object.assign(document.createElement('button'), { className: 'timon-button' });
    button.textContent = label;
    button.dataset.look = look;
    button.onclick = () => {
      bar.remove();
      chosen?.();
    };
    bar.append(button);
  }
  return parent.appendChild(bar);
}

export function barHost(bars: HTMLElement, channel: Channel): Host {
  return {
    confirm: ({ title, body, action }) =>
      new Promise(resolve => {
        const bar = showBar(bars, 'alertdialog', `${title} ${body}`, [
          { label: 'Cancel', chosen: () => resolve(false) },
          { label: action, look: 'danger', chosen: () => resolve(true) }
        ]);
        // After the menu that asked has given the focus back.
        setTimeout(() => bar.querySelector('button')?.focus());
      }),
    reportError: message => void showBar(bars, 'alert', message, [{ label: 'Dismiss' }]),
    copy: text => navigator.clipboard.writeText(text),
    graphLibrary: () => graphLibraryFromKernel(channel)
  };
}
