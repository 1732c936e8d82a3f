/** The widget for a page without Timon's JupyterLab extension. loader.js uses one of the two exports. */
import type { Transport } from '../api/transport';
import type { Host } from '../views/host';
import { startServices } from '../views/services';
import { askName } from './askName';
import { graphLibraryAt } from './graphLoader';
import { type Renderer, widgetRenderer } from './render';

export { throughKernel } from './kernel';

function pageTransport(): Transport {
  const config = document.getElementById('jupyter-config-data')?.textContent ?? '{}';
  const { baseUrl = '/', token } = JSON.parse(config) as { baseUrl?: string; token?: string };
  const address = (path: string) => new URL(baseUrl + path, location.href).href;
  return {
    post(path, body) {
      const headers = new Headers({ 'Content-Type': 'application/json' });
      const xsrf = /\b_xsrf=([^;]*)/.exec(document.cookie)?.[1];
      if (xsrf) headers.set('X-XSRFToken', xsrf);
      if (token) headers.set('Authorization', `token ${token}`);
      return fetch(address(path), { method: 'POST', body, headers });
    },
    openSocket: path => new WebSocket(address(path).replace(/^http/, 'ws'))
  };
}

const host: Host = {
  confirm: ({ title, body }) => Promise.resolve(window.confirm(`${title}\n\n${body}`)),
  askName: question => askName(question, (text, initial) => window.prompt(text, initial)),
  reportError: message => window.alert(message),
  copy: text => navigator.clipboard.writeText(text),
  graphLibrary: () => graphLibraryAt(import.meta.url.replace('/widget.js', '/graph.js'))
};

function throughServer(): Renderer {
  const href = import.meta.url.replace('/widget.js', '/widget.css');
  document.head.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', href }));
  return widgetRenderer(startServices(pageTransport(), host));
}

let renderer: Renderer | undefined;

// Started by its first view, since the same script runs in pages that have no server.
export default { render: view => (renderer ??= throughServer()).render(view) } satisfies Renderer;
