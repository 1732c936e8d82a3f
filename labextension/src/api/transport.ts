import type { Operations } from './generated';

/** How to reach the Jupyter server. Paths are relative to its base URL. */
export interface Transport {
  post(path: string, body: string): Promise<Response>;
  openSocket(path: string): WebSocket;
}

export class ApiError extends Error {
  constructor(
    /** One of the daemon's codes, or `unreachable` when the daemon did not answer. */
    readonly code: string,
    message: string
  ) {
    super(message);
  }
}

export type Call = <Name extends keyof Operations>(
  name: Name,
  args: Operations[Name]['arguments']
) => Promise<Operations[Name]['result']>;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function failureOf(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => null)) as {
    error?: { code?: string; message?: string };
  } | null;
  if (body?.error?.code && body.error.message) return new ApiError(body.error.code, body.error.message);
  // Timon's own refusals are JSON, so this is the Hub, answering in the server's place.
  if (response.headers.has('X-JupyterHub-Version') && response.status !== 404) {
    return new ApiError(
      'unavailable',
      'JupyterHub has stopped this server. Reload the page to start it again.'
    );
  }
  if (response.status === 401 || response.status === 403) {
    return new ApiError('forbidden', 'You are signed out of Jupyter. Reload the page to sign in again.');
  }
  if (response.status === 404) {
    return new ApiError(
      'unavailable',
      'Timon is not running in this Jupyter server. Restart the server; if that does not help, run `timon doctor`.'
    );
  }
  return new ApiError('unreachable', `The Jupyter server answered with HTTP ${response.status}.`);
}

export function caller(transport: Transport): Call {
  return async (name, args) => {
    const response = await transport
      .post(`timon/api/${name.replaceAll('.', '/')}`, JSON.stringify(args))
      .catch(() => {
        throw new ApiError('unreachable', 'The Jupyter server cannot be reached.');
      });
    if (!response.ok) throw await failureOf(response);
    return (await response.json()) as never;
  };
}
