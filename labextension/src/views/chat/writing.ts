import type { Attachment } from '../../api/generated';
import { Store } from '../../api/store';
import { chooseFiles } from '../common/chooseFiles';
import type { Services } from '../services';
import { type Draft, saveDraft } from './drafts';
import { readAttachment } from './files';

export interface WritingState extends Draft {
  sending: boolean;
  sendError: string | null;
  wantsFocus: boolean;
}

export const BLANK: WritingState = {
  text: '',
  attachments: [],
  sending: false,
  sendError: null,
  wantsFocus: false
};

/** What stands behind a message box, be it one chat's or a Multichat's. */
export abstract class Writing<State extends WritingState = WritingState> extends Store<State> {
  constructor(
    protected readonly services: Services,
    state: State
  ) {
    super(state);
  }

  protected abstract get draftKey(): string;
  abstract send(options?: { interrupt?: boolean }): Promise<void>;
  abstract stop(): Promise<void>;

  protected get canSend(): boolean {
    const { sending, text, attachments } = this.get();
    return !sending && (text.trim() !== '' || attachments.length > 0);
  }

  focus(): void {
    this.update({ ...this.get(), wantsFocus: true });
  }

  edit(change: Partial<Draft>): void {
    const edited = { ...this.get(), ...change };
    saveDraft(this.draftKey, { text: edited.text, attachments: edited.attachments });
    this.update(edited);
  }

  async attachFiles(files?: File[]): Promise<void> {
    this.attach(await Promise.all((files ?? (await chooseFiles('', true))).map(readAttachment)));
  }

  attachActiveCell(): void {
    this.attach(this.services.host.notebook?.activeCell() ?? []);
  }

  private attach(attachments: Attachment[]): void {
    this.edit({ attachments: [...this.get().attachments, ...attachments] });
    this.focus();
  }
}
