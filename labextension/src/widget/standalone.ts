/** The widget for a page that Jupyter serves without Timon's JupyterLab extension. */
import type { Transport } from '../api/transport';
import type { Host } from '../views/host';
import { startServices } from '../views/services';
import { widgetRenderer } from './render';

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
  reportError: message => window.alert(message),
  copy: text => navigator.clipboard.writeText(text)
};

const { href } = new URL('widget.css', import.meta.url);
document.head.append(Object.assign(document.createElement('link'), { rel: 'stylesheet', href }));

export default widgetRenderer(startServices(pageTransport(), host));
