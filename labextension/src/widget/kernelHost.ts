/** Questions and errors as bars above the view, since a sandboxed frame blocks `confirm` and `alert`. */
import type { Host } from '../views/host';
import { askName } from './askName';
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

function promptInBar(bars: HTMLElement, text: string, value: string, action: string): Promise<string | null> {
  return new Promise(resolve => {
    const input = Object.assign(document.createElement('input'), {
      ariaLabel: 'Name',
      value,
      style: 'width: 16em'
    });
    const bar = showBar(bars, 'dialog', text, [
      { label: 'Cancel', chosen: () => resolve(null) },
      { label: action, chosen: () => resolve(input.value) }
    ]);
    const [cancel, accept] = bar.querySelectorAll('button');
    cancel?.before(input);
    input.onkeydown = ({ key, isComposing }) => {
      if (!isComposing) ({ Escape: cancel, Enter: accept })[key]?.click();
    };
    setTimeout(() => input.focus());
  });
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
    askName: question =>
      askName(question, (text, initial) => promptInBar(bars, text, initial, question.action)),
    reportError: message => void showBar(bars, 'alert', message, [{ label: 'Dismiss' }]),
    copy: text => navigator.clipboard.writeText(text),
    graphLibrary: () => graphLibraryFromKernel(channel)
  };
}
