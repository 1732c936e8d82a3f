import { createContext, useContext, useSyncExternalStore } from 'react';

import { Catalogue, type CatalogueState } from '../api/catalogue';
import { Client } from '../api/client';
import type { Store } from '../api/store';
import { messageOf, type Transport } from '../api/transport';
import type { Host } from './host';

/** Everything that the views are handed. There is one per page. */
export interface Services {
  client: Client;
  catalogue: Catalogue;
  host: Host;
}

export function startServices(transport: Transport, host: Host): Services {
  const client = new Client(transport);
  const catalogue = new Catalogue(client);
  client.follow(catalogue);
  return { client, catalogue, host };
}

/** Runs something that the user asked for, and tells them if it fails. */
export function attempt(host: Host, action: () => unknown): void {
  void (async () => {
    try {
      await action();
    } catch (error) {
      host.reportError(messageOf(error));
    }
  })();
}

export const ServicesContext = createContext<Services | null>(null);

export function useServices(): Services {
  const services = useContext(ServicesContext);
  if (!services) throw new Error('Timon views must be rendered inside <Root>.');
  return services;
}

export function useStore<T extends object>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

export function useCatalogue(): CatalogueState {
  return useStore(useServices().catalogue);
}
