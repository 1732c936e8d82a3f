import { createContext, type ReactNode, useContext } from 'react';

import { LinkButton } from '../common/buttons';
import { attempt, useServices } from '../services';

/** The mission's working folder, against which its paths are read. */
export const FolderContext = createContext('');

function absolutePath(reference: string, folder: string): string {
  const base = `file://${folder.split('/').map(encodeURIComponent).join('/')}/`;
  // By itself, `main.py:12` would be an address with the scheme `main.py`.
  const address = new URL(reference.startsWith('/') ? reference : `./${reference}`, base);
  return decodeURIComponent(address.pathname).replace(/(:\d+)+$/, '');
}

/** A web address opens in a new tab and a path opens in JupyterLab. Anything else is only text. */
export function Link({ href = '', children }: { href?: string; children?: ReactNode }) {
  const { host } = useServices();
  const folder = useContext(FolderContext);
  if (/^(https?:\/\/|mailto:)/i.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children}
      </a>
    );
  }
  const isPath = href !== '' && !/^([a-z][a-z0-9+-]*:|\/\/|#)/i.test(href);
  if (!isPath || !host.openFile) return <span>{children}</span>;
  return (
    <LinkButton title={href} onClick={() => attempt(host, () => host.openFile?.(absolutePath(href, folder)))}>
      {children}
    </LinkButton>
  );
}
