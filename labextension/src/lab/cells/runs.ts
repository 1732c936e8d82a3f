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
  calledOff: PromiseDelegate<never>;
  kernel?: Kernel.IKernelConnection;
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

/** Runs cells for agents, one at a time, without taking the keyboard or the selection from the user. */
export class Runs {
  private readonly runs = new Set<Run>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly notebook: OpenNotebook) {}

  async run(cell: StoredCell, disguise: Disguise | null): Promise<Report> {
    const run: Run = { cellId: cell.id, calledOff: new PromiseDelegate() };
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
  async interrupt(cellId: string): Promise<void> {
    for (const run of [...this.runs].filter(each => each.cellId === cellId)) {
      if (run.kernel) await run.kernel.interrupt();
      else run.calledOff.reject(new Error(CALLED_OFF));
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
    const worn = (await kernel.info).language_info.name === 'python' ? disguise : null;
    try {
      if (worn && !(await Promise.race([evaluate(kernel, worn.put_on), run.calledOff.promise]))) {
        throw new Error("This kernel cannot run code in an agent's name. Ask the user to run the cell.");
      }
      // Nothing is awaited between this check and the request, so what runs is what was approved.
      const cell = this.notebook.cell(id);
      if (!(cell instanceof CodeCell) || cell.model.sharedModel.getSource() !== source) {
        return { outcome: 'changed' };
      }
      run.kernel = kernel;
      // With this tag, a failure leaves the user's queued cells alone.
      const replied = CodeCell.execute(cell, this.notebook.context.sessionContext, {
        tags: ['raises-exception']
      });
      if (worn) cell.outputArea.future.registerMessageHook(hiding(worn.secret));
      const reply = await replied.catch(() => undefined);
      run.kernel = undefined;
      this.runs.delete(run);
      const ran = this.notebook.cell(id);
      if (!reply || !ran) throw new Error(CUT_SHORT);
      const raised = reply.content.status !== 'ok';
      return { outcome: 'done', cell: stored(ran.model), raised, saved: await this.notebook.disk.save() };
    } finally {
      if (worn) evaluate(kernel, worn.call_off).catch(() => undefined);
    }
  }
}
