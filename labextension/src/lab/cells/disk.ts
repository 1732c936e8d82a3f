import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Contents } from '@jupyterlab/services';
import { PromiseDelegate } from '@lumino/coreutils';

/** A save that the user cancels never says that it has ended. */
const LONGEST_SAVE_MS = 5000;

/** Keeps an open notebook and its file in step, and never in a way that brings up a dialog. */
export class Disk {
  private queue: Promise<unknown> = Promise.resolve();
  private saving: PromiseDelegate<void> | null = null;
  private saves = 0;
  /** The daemon's stamp of the file when it was last found to be ours. */
  private checked: string | null = null;

  constructor(
    private readonly context: NotebookPanel['context'],
    private readonly contents: Contents.IManager
  ) {
    context.saveState.connect((_, state) => {
      this.saves++;
      this.saving?.resolve();
      const saving = (this.saving = state === 'started' ? new PromiseDelegate<void>() : null);
      if (saving) setTimeout(() => saving.resolve(), LONGEST_SAVE_MS);
    });
  }

  /** Loads the file again if something else has changed it, unless that could lose anything. */
  catchUp(inUse: () => boolean, reload: () => Promise<void>, stamp: string | null): Promise<void> {
    const safe = () => !this.context.model.dirty && !inUse();
    return this.inTurn(async () => {
      if (!safe() || (stamp && stamp === this.checked)) return;
      const state = await this.state();
      if (state === 'ours') this.checked = stamp;
      else if (state === 'changed' && safe()) await reload();
    });
  }

  /** False if the file is not ours to overwrite. */
  save(): Promise<boolean> {
    return this.inTurn(async () => {
      if ((await this.state()) !== 'ours') return false;
      await this.saving?.promise;
      await this.context.save();
      return true;
    }).catch(() => false);
  }

  private async state(): Promise<'ours' | 'changed' | 'out of reach'> {
    await this.saving?.promise;
    const [known, saves] = [this.context.contentsModel, this.saves];
    const file = await this.contents.get(this.context.path, { content: false, hash: true }).catch(() => null);
    // A save began meanwhile, so the two cannot be compared.
    if (saves !== this.saves) return this.state();
    if (!file || !known) return 'out of reach';
    const same =
      file.hash && known.hash ? file.hash === known.hash : file.last_modified === known.last_modified;
    return !same ? 'changed' : file.writable ? 'ours' : 'out of reach';
  }

  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.queue.then(step);
    this.queue = done.catch(() => undefined);
    return done;
  }
}
