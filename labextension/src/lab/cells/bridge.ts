import { ServerConnection, type ServiceManager } from '@jupyterlab/services';
import { UUID } from '@lumino/coreutils';

import type { Order, PageState, Report } from '../../api/generated';
import { messageOf } from '../../api/transport';
import { recall, remember } from '../../views/cells/remembered';
import { missingRight } from '../../views/common/rights';
import type { Services } from '../../views/services';
import type { OpenNotebook } from './notebook';
import { carryOut } from './orders';

const RETRY_SECONDS = 1;

function rest(seconds: number): Promise<void> {
  return new Promise(resolve => setTimeout(resolve, seconds * 1000));
}

function browserId(): string {
  const id = recall('browser') ?? UUID.uuid4();
  remember('browser', id);
  return id;
}

function newsIn({ notebooks, used_at }: PageState): string {
  return notebooks.length ? JSON.stringify([notebooks, used_at]) : '';
}

function isOnlyItsFile({ context }: OpenNotebook): boolean {
  return !context.model.dirty && !context.sessionContext.session?.kernel;
}

/** Tells the daemon which notebooks this tab has open, and fetches its orders for them. */
export class Bridge {
  private readonly id = UUID.uuid4();
  private readonly browser = browserId();
  private round = 0;
  private usedAt = 0;
  private told = '';
  private serving = 0;

  constructor(
    private readonly services: Services,
    { serverSettings }: ServiceManager.IManager,
    private readonly notebooks: () => OpenNotebook[]
  ) {
    // The notebooks' paths are unknown until the catalogue has the server's folder.
    services.catalogue.subscribe(this.announce);
    const used = () => {
      this.usedAt = Date.now();
      this.announce();
    };
    if (document.hasFocus()) this.usedAt = Date.now();
    window.addEventListener('focus', used);
    document.addEventListener('visibilitychange', this.announce);
    window.addEventListener('pagehide', () => this.takeLeave(serverSettings));
  }

  /** The daemon ends the call that it holds as soon as a newer one arrives. */
  readonly announce = (): void => {
    if (newsIn(this.state()) !== this.told) void this.wait();
  };

  private state(): PageState {
    const { loaded, hub, me } = this.services.catalogue.get();
    // JupyterHub's proxy takes each call for activity, so a forgotten tab leaves to the daemon what it can.
    const resting = hub && document.hidden && !this.serving && this.notebooks().every(isOnlyItsFile);
    const known = loaded && !resting && !missingRight(me, { needs: 'missions:run' }) ? this.notebooks() : [];
    const notebooks = known.map(({ path, context }) => ({ path, unsaved: context.model.dirty }));
    return { id: this.id, browser: this.browser, round: this.round, used_at: this.usedAt, notebooks };
  }

  private async wait(): Promise<void> {
    const { call } = this.services.client;
    const round = ++this.round;
    const page = this.state();
    this.told = newsIn(page);
    let pause = RETRY_SECONDS;
    try {
      const work = await call('notebook.page.wait', { page });
      for (const order of work.reads) void this.serve(order);
      if (work.waiting) {
        for (const order of await call('notebook.page.take', { page_id: this.id })) void this.serve(order);
      }
      pause = work.pause;
    } catch {
      // The panel says that the connection is down. Meanwhile the daemon works on the files.
    }
    // No timer without need: a browser slows those of a hidden tab.
    if (pause) await rest(pause);
    if (round === this.round && page.notebooks.length) void this.wait();
  }

  private async serve(order: Order): Promise<void> {
    const send = (report: Report) =>
      this.services.client.call('notebook.page.report', { page_id: this.id, order_id: order.id, report });
    // The daemon waits for a run's report for as long as this tab lives, so one lost call must not lose it.
    const insist = (report: Report) => send(report).catch(() => rest(RETRY_SECONDS).then(() => send(report)));
    const notebook = this.notebooks().find(each => each.path === order.path);
    this.serving++;
    try {
      await insist(notebook ? await carryOut(notebook, order) : { outcome: 'closed' });
    } catch (error) {
      await insist({ outcome: 'failed', problem: messageOf(error) }).catch(() => undefined);
    } finally {
      this.serving--;
    }
  }

  /** Otherwise the daemon would wait a while for this tab before it turned to the files. */
  private takeLeave(settings: ServerConnection.ISettings): void {
    if (!this.told) return;
    this.told = '';
    const body = JSON.stringify({ page: { ...this.state(), round: ++this.round, notebooks: [] } });
    const url = `${settings.baseUrl}timon/api/notebook/page/wait`;
    ServerConnection.makeRequest(url, { method: 'POST', body, keepalive: true }, settings).catch(
      () => undefined
    );
  }
}
