import type { ReactNode } from 'react';

import type { PageName, PageTarget } from '../page';
import { attempt, useServices } from '../services';
import { LinkButton } from './buttons';

interface PageLinkProps {
  page: PageName;
  target?: PageTarget;
  title?: string;
  /** What stands in its place outside JupyterLab, which has no pages to open. */
  otherwise?: ReactNode;
  children: ReactNode;
}

export function PageLink({ page, target, otherwise = null, ...props }: PageLinkProps) {
  const { host } = useServices();
  if (!host.showPage) return otherwise;
  return <LinkButton {...props} onClick={() => attempt(host, () => host.showPage?.(page, target))} />;
}
