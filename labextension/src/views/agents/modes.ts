import type { Agent } from '../../api/generated';

export const MODES: Record<Agent['permission_mode'], { label: string; meaning: string }> = {
  plan: { label: 'Plan: read only', meaning: 'It reads and plans, and changes nothing.' },
  ask: { label: 'Ask', meaning: 'It asks before it edits a file or runs a command.' },
  'accept-edits': {
    label: 'Accept edits',
    meaning: 'It edits files in its folder freely, and asks before anything else.'
  },
  bypass: {
    label: 'Bypass: never ask',
    meaning: 'It does anything that is not a denied tool, without asking.'
  }
};
