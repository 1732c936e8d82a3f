import type { Part } from '../../api/conversation';
import type { Request } from '../../api/generated';

const OUTCOMES: Partial<Record<string, string>> = {
  allow: 'Allowed',
  allow_session: 'Allowed for this session',
  allow_always: 'Always allowed',
  deny: 'Denied'
};

export interface Line {
  part: Part;
  /** The card on which a person allowed this tool call. */
  approval?: Request;
}

export function outcomeOf(request: Request): string {
  if (request.batch_id && request.answer === 'allow_session') return 'Allowed for this map';
  return OUTCOMES[request.answer ?? ''] ?? 'Not answered';
}

function isApproval({ kind, automatic, answer }: Request): boolean {
  return kind === 'permission' && !automatic && Boolean(answer?.startsWith('allow'));
}

/** Moves each approval onto the line of its tool call, so that a call takes one line. */
export function joinApprovals(parts: Part[]): Line[] {
  const lines: Line[] = [];
  for (const part of parts) {
    const approval = part.kind === 'request' && isApproval(part.request) ? part.request : undefined;
    const call =
      approval &&
      lines.findLast(
        line =>
          line.part.kind === 'tool' && line.part.turn === part.turn && line.part.call.id === approval.call?.id
      );
    if (call) call.approval = approval;
    else lines.push({ part });
  }
  return lines;
}
