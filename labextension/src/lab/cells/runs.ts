import type { ISessionContext } from '@jupyterlab/apputils';
import { CodeCell } from '@jupyterlab/cells';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';

import type { Disguise, Report, StoredCell } from '../../api/generated';
import type { OpenNotebook } from './notebook';
import { stored } from './snapshot';

const CALLED_OFF = 'The run was called off before it began.';
const CUT_SHORT =
  'The run was cut short: the kernel was restarted, or the cell was deleted or run again. Read the notebook.';

interface Run {
  cellId: string;
  /** Tells one agent's run from another's, and from a person's. */
  secret?: string;
  calledOff: PromiseDelegate<never>;
  /** Once the request is sent: resolves when the kernel takes it up. */
  begun?: Promise<Kernel.IKernelConnection>;
}

/** Waits for its turn in the kernel's queue, and leaves no trace in the kernel's history. */
async function evaluate(kernel: Kernel.IKernelConnection, expression?: string): Promise<boolean> {
  const user_expressions: Record<string, string> = expression ? { result: expression } : {};
  const request = { code: '', silent: true, store_history: false, user_expressions };
  const { content } = await kernel.requestExecute(request).done;
  // A failed cell of the user's takes the rest of the queue with it.
  if ((content.status as string).startsWith('abort')) return evaluate(kernel, expression);
  if (content.status !== 'ok') return false;
  return !expression || (content.user_expressions.result as { status?: string } | undefined)?.status === 'ok';
}

function hiding(secret: string) {
  return (message: KernelMessage.IIOPubMessage) => {
    const text = JSON.stringify(message.content);
    if (text.includes(secret)) Object.assign(message.content, JSON.parse(text.replaceAll(secret, '[token]')));
    return true;
  };
}

/** All that running a cell uses of a session. A prompt for input would take the user's keyboard. */
function withoutStdin(kernel: Kernel.IKernelConnection): ISessionContext {
  const requestExecute: typeof kernel.requestExecute = (content, ...rest) =>
    kernel.requestExecute({ ...content, allow_stdin: false }, ...rest);
  return { session: { kernel: { requestExecute } } } as ISessionContext;
}

/** Runs cells for agents, one at a time, without taking the keyboard or the selection from the user. */
export class Runs {
  private readonly runs = new Set<Run>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly notebook: OpenNotebook) {}

  async run(cell: StoredCell, disguise: Disguise | null): Promise<Report> {
    const run: Run = { cellId: cell.id, secret: disguise?.secret, calledOff: new PromiseDelegate() };
    this.runs.add(run);
    const ready = Promise.race([this.queue.then(() => this.freeKernel()), run.calledOff.promise]);
    const done = ready.then(kernel => this.execute(run, kernel, cell, disguise));
    this.queue = Promise.allSettled([this.queue, done]);
    try {
      return await done;
    } finally {
      this.runs.delete(run);
    }
  }

  /** A run that is still queued is only called off: the kernel is busy with somebody else's cell. */
  interrupt(cellId: string, disguise: Disguise | null): void {
    for (const run of this.runs) {
      if (run.cellId !== cellId || run.secret !== disguise?.secret) continue;
      if (!run.begun) run.calledOff.reject(new Error(CALLED_OFF));
      else run.begun.then(kernel => (this.runs.has(run) ? kernel.interrupt() : null)).catch(() => undefined);
    }
  }

  private async freeKernel(): Promise<Kernel.IKernelConnection> {
    const { sessionContext } = this.notebook.context;
    await sessionContext.ready;
    if (sessionContext.hasNoKernel) await sessionContext.startKernel();
    const kernel = sessionContext.session?.kernel;
    if (!kernel) throw new Error('The open notebook has no kernel. Ask the user to choose one.');
    await evaluate(kernel).catch(() => Promise.reject(new Error(CUT_SHORT)));
    return kernel;
  }

  private async execute(
    run: Run,
    kernel: Kernel.IKernelConnection,
    { id, source }: StoredCell,
    disguise: Disguise | null
  ): Promise<Report> {
    const info = await Promise.race([run.calledOff.promise, kernel.info]);
    const worn = info.language_info.name === 'python' ? disguise : null;
    try {
      if (worn && !(await Promise.race([evaluate(kernel, worn.put_on), run.calledOff.promise]))) {
        throw new Error("This kernel cannot run code in an agent's name. Ask the user to run the cell.");
      }
      // Nothing is awaited between this check and the request, so what runs is what was approved.
      const cell = this.notebook.cell(id);
      if (!(cell instanceof CodeCell) || cell.model.sharedModel.getSource() !== source) {
        return { outcome: 'changed' };
      }
      // With this tag, a failure leaves the user's queued cells alone.
      const replied = CodeCell.execute(cell, withoutStdin(kernel), { tags: ['raises-exception'] });
      // A cell of the user's may have got in just ahead.
      run.begun = new Promise(resolve =>
        cell.outputArea.future.registerMessageHook(({ header }) => {
          if (header.msg_type === 'execute_input') resolve(kernel);
          return true;
        })
      );
      if (worn) cell.outputArea.future.registerMessageHook(hiding(worn.secret));
      const reply = await replied.catch(() => undefined);
      this.runs.delete(run);
      const ran = this.notebook.cell(id);
      if (!reply || !ran) throw new Error(CUT_SHORT);
      const raised = reply.content.status !== 'ok';
      this.notebook.ids.keep();
      return { outcome: 'done', cell: stored(ran.model), raised, saved: await this.notebook.disk.save() };
    } finally {
      if (worn) evaluate(kernel, worn.call_off).catch(() => undefined);
    }
  }
}
