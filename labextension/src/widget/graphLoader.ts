import * as react from 'react';
import * as reactDom from 'react-dom';
import * as jsxRuntime from 'react/jsx-runtime';

import type { GraphLibrary } from '../views/common/graph/library';
import type { Channel } from './kernelTransport';

const SHARED: Record<string, unknown> = { react, 'react-dom': reactDom, 'react/jsx-runtime': jsxRuntime };

let library: GraphLibrary | undefined;

export async function graphLibraryAt(address: string): Promise<GraphLibrary> {
  const script = (await import(address)) as { default: (require: (name: string) => unknown) => GraphLibrary };
  return (library ??= script.default(name => SHARED[name]));
}

export async function graphLibraryFromKernel(channel: Channel): Promise<GraphLibrary> {
  if (library) return library;
  const script = await new Promise<string>(resolve => {
    const hear = (message: object) => {
      if (!('graph' in message)) return;
      channel.off('msg:custom', hear);
      resolve(message.graph as string);
    };
    channel.on('msg:custom', hear);
    channel.send({ kind: 'graph' });
  });
  return graphLibraryAt(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })));
}
