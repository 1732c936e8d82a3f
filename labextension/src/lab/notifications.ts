import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ICommandPalette, Notification as Toasts } from '@jupyterlab/apputils';

import type { Follower } from '../api/client';
import type { EventBatch, Notification } from '../api/generated';
import { setAsMain } from '../views/agents/actions';
import { counted } from '../views/common/format';
import { openRuns, openTask } from '../views/inbox/openTask';
import { attempt, type Services } from '../views/services';
import { addCommands, forOneOf, needing } from './commands';
import { IServices } from './tokens';

/** More than these at once become one toast that counts them. */
const MOST_TOASTS = 3;
const TOAST_MS = 15_000;
/** All that the daemon keeps. */
const KEPT = 1000;

interface Toast {
  id: string;
  until: number;
}

const isUp = ({ id, until }: Toast) => Date.now() < until && Toasts.manager.has(id);
const isGrave = ({ level }: Notification) => level === 'warning' || level === 'error';
/** The board goes on showing what a task needs. */
const stays = (notification: Notification) => isGrave(notification) && !notification.task_id;

/** Shows each notification once: as it arrives, or else in the next page that loads. */
class Announcer implements Follower {
  failed = false;
  /** Undefined until the first read. */
  private known?: Set<string>;
  private readonly toasts = new Map<string, Toast>();
  private summary?: Toast & { of: Notification[] };
  private reading = Promise.resolve();
  private isDue = false;

  constructor(
    private readonly services: Services,
    private readonly boardIsVisible: () => boolean
  ) {}

  /** A toast about a task would say what the board says, and cover its panel's buttons. */
  private isNews = ({ task_id, sender_kind }: Notification) =>
    !(task_id && sender_kind === 'system' && this.boardIsVisible());

  giveWayToBoard(): void {
    if (this.boardIsVisible() && (this.toasts.size || this.summary)) this.reset();
  }

  reset(): void {
    if (this.isDue) return;
    this.isDue = true;
    this.reading = this.reading
      .then(() => this.read())
      .catch(() => {
        this.failed = true;
      });
  }

  receive(events: EventBatch['events']): void {
    if (events.some(event => event.type === 'changed' && event.topic === 'notifications')) this.reset();
  }

  private async read(): Promise<void> {
    this.isDue = this.failed = false;
    const { client } = this.services;
    const open = await client.call('notification.list', { limit: KEPT });
    const fresh = open.filter(each => (this.known ? !this.known.has(each.id) : !each.shown)).reverse();
    this.known = new Set(open.map(each => each.id));
    this.withdrawAllBut(new Set(open.filter(this.isNews).map(each => each.id)));
    if (!fresh.length) return;
    const news = fresh.filter(this.isNews);
    const up = [...this.toasts.values()].filter(isUp).length;
    if (up + news.length <= MOST_TOASTS) news.forEach(each => this.show(each));
    else this.sumUp(news);
    await client.call('notification.mark_shown', { ids: fresh.map(each => each.id) });
  }

  private withdrawAllBut(open: Set<string>): void {
    for (const [notification, toast] of this.toasts) {
      if (open.has(notification)) continue;
      Toasts.dismiss(toast.id);
      this.toasts.delete(notification);
    }
    if (this.summary?.of.every(each => !open.has(each.id))) {
      Toasts.dismiss(this.summary.id);
      this.summary = undefined;
    }
  }

  private show(notification: Notification): void {
    const { id, sender, sender_kind, title, body, level, task_id } = notification;
    // An agent's words must not pass for Timon's.
    const text = [sender_kind === 'agent' ? `${sender}: ${title}` : title, body].filter(Boolean).join('\n');
    const action = task_id
      ? this.action('Open task', () => openTask(this.services.host, notification))
      : notification.workflow_id
        ? this.action('Open workflow', () => openRuns(this.services.host, notification))
        : this.showAll;
    this.toasts.set(id, this.emit(text, level, stays(notification), action));
  }

  private sumUp(fresh: Notification[]): void {
    const earlier = this.summary && isUp(this.summary) ? this.summary : undefined;
    const of = [...(earlier?.of ?? []), ...fresh];
    const text = `${counted(of.length, 'new notification')}. The latest: ${fresh.at(-1)?.title ?? ''}`;
    const grave = of.some(isGrave);
    if (earlier) Toasts.dismiss(earlier.id);
    this.summary = { ...this.emit(text, grave ? 'warning' : 'info', of.some(stays), this.showAll), of };
  }

  private emit(text: string, level: Notification['level'], lasts: boolean, action: Toasts.IAction): Toast {
    const id = Toasts.emit(text, level, { autoClose: lasts ? false : TOAST_MS, actions: [action] });
    return { id, until: lasts ? Infinity : Date.now() + TOAST_MS };
  }

  private get showAll(): Toasts.IAction {
    return this.action('Show all', () => this.services.host.showPage?.('notifications'));
  }

  private action(label: string, run: () => unknown): Toasts.IAction {
    return { label, callback: () => attempt(this.services.host, run) };
  }
}

export const notificationsPlugin: JupyterFrontEndPlugin<void> = {
  id: 'timon-lab:notifications',
  description: "Shows Timon's notifications, and has the commands for them and for the main seat.",
  autoStart: true,
  requires: [IServices],
  optional: [ICommandPalette],
  activate(app, services: Services, palette: ICommandPalette | null) {
    const { catalogue, client } = services;
    const boardIsVisible = () =>
      [...app.shell.widgets('main')].some(widget => widget.id === 'timon-board' && widget.isVisible);
    const announcer = new Announcer(services, boardIsVisible);
    app.shell.currentChanged?.connect(() => announcer.giveWayToBoard());
    // A toast under the splash screen would use up its time unseen.
    void app.restored.then(() => client.follow(announcer));
    const others = () => catalogue.get().agents.flatMap(agent => (agent.main ? [] : [agent.name]));
    addCommands(app, palette, services, {
      'dismiss-notifications': {
        label: "Dismiss Timon's Notifications",
        run: () => client.call('notification.dismiss', { everything: true })
      },
      ...needing('agents:manage', {
        'set-main-agent': forOneOf(others, 'Set the Main Orchestrator', name => setAsMain(services, name))
      })
    });
  }
};
