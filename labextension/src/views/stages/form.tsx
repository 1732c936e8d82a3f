/** What an agent has on each stage, as edited. The Stages and Prompts tabs share it, and the editor saves it. */
import { createContext, type ReactNode, useCallback, useContext, useState } from 'react';

import type { Client } from '../../api/client';
import type { Agent, AgentStage } from '../../api/generated';
import { usePendingSave } from '../agents/tab';
import { useLive } from '../common/hooks';
import type { Grant } from '../servers/grants';
import { useServices } from '../services';
import type { Mode } from '../skills/wording';
import { auditedBy, isAuditor, isValidFor, promptFile } from './names';

export interface StageValues {
  turns: string;
  skills: Partial<Record<string, Mode>>;
  systemOff: string[];
  servers: Partial<Record<string, Grant>>;
  /** Null where the stage has none of its own. */
  prompt: string | null;
  audited: boolean;
  backend: string;
  model: string;
}
/** `began` is the saved prompt that the edit of it began from. */
type Edits = Partial<StageValues> & { began?: string | null };
export type SavedStage = AgentStage & { text: string | null; problem?: string };

function valuesOf(row: SavedStage | undefined): StageValues {
  return {
    turns: String(row?.settings.max_turns ?? ''),
    skills: (row?.skills ?? {}) as StageValues['skills'],
    systemOff: row?.settings.system_skills_off ?? [],
    servers: Object.fromEntries(row?.servers.map(({ server, ...grant }) => [server, grant]) ?? []),
    prompt: row?.text ?? null,
    audited: row?.settings.audited ?? false,
    backend: row?.settings.backend ?? '',
    model: row?.settings.model ?? ''
  };
}

async function read(client: Client, agent: string): Promise<SavedStage[]> {
  const withText = async (row: AgentStage): Promise<SavedStage> => {
    if (!row.prompt || row.prompt_missing) return { ...row, text: row.prompt && '' };
    return client.call('agent.doc.get', { agent, file: row.prompt }).then(
      ({ text }) => ({ ...row, text }),
      (error: unknown) => ({ ...row, text: '', problem: (error as Error).message })
    );
  };
  return Promise.all((await client.call('agent.stage.list', { agent })).map(withText));
}

async function store(client: Client, agent: string, stage: string, edits: Edits, audited: boolean) {
  const { turns, skills, systemOff, servers, prompt, backend, model } = edits;
  const judged = auditedBy(stage);
  if ((turns ?? skills ?? systemOff ?? servers) !== undefined) {
    await client.call('agent.stage.set', {
      agent,
      stage,
      max_turns: turns === undefined ? undefined : Number(turns),
      skills,
      servers: servers && Object.entries(servers).map(([server, grant]) => ({ server, ...grant })),
      system_skills_off: systemOff,
      confirm: true
    });
  }
  if ((edits.audited ?? backend ?? model) !== undefined)
    await client.call('agent.auditor.set', {
      agent,
      backend,
      model,
      ...(judged && { stage: judged, on: audited })
    });
  const doc = { agent, file: promptFile(stage) };
  // Last, since a deletion cannot be repeated after a later refusal.
  if (prompt === null) await client.call('agent.doc.rm', doc);
  if (typeof prompt === 'string') await client.call('agent.doc.put', { ...doc, text: prompt });
}

function useStages({ name }: Agent) {
  const { client } = useServices();
  const live = useLive(
    useCallback(() => read(client, name), [client, name]),
    'agents',
    'projects',
    'docs',
    'skills',
    'servers'
  );
  const [known, setKnown] = useState({ read: live.value, rows: live.value });
  if (live.value && live.value !== known.read) setKnown({ read: live.value, rows: live.value });
  const { rows } = known;
  const [edits, setEdits] = useState(new Map<string, Edits>());
  const rowOf = (stage: string) => rows?.find(each => each.stage === stage);

  const save = useCallback(
    async (agent: Agent) => {
      const stored = new Map<string, Edits>();
      try {
        for (const [stage, own] of edits) {
          const judged = auditedBy(stage);
          const saved = rows?.find(each => each.stage === judged)?.settings.audited ?? false;
          // Of a stage that was taken off, only a prompt can be changed.
          const inUse = !judged || (isValidFor(agent, judged) && rows?.some(it => it.stage === judged));
          await store(
            client,
            agent.name,
            stage,
            inUse ? own : { prompt: own.prompt },
            edits.get(judged)?.audited ?? saved
          );
          stored.set(stage, own);
        }
      } finally {
        const fresh = await read(client, agent.name);
        setKnown(last => ({ ...last, rows: fresh }));
        setEdits(last => {
          const left = new Map(last);
          for (const [stage, sent] of stored) {
            const own = last.get(stage);
            if (own === sent) left.delete(stage);
            // What was typed during the save goes on from what it stored.
            else if (own && sent.prompt !== undefined) left.set(stage, { ...own, began: sent.prompt });
          }
          return left;
        });
      }
    },
    [client, edits, rows]
  );
  usePendingSave(edits.size ? save : null);

  return {
    rows,
    error: live.error,
    reload: live.reload,
    rowOf,
    values: (stage: string): StageValues => ({ ...valuesOf(rowOf(stage)), ...edits.get(stage) }),
    isOvertaken(stage: string): boolean {
      const [{ prompt, began } = {}, saved] = [edits.get(stage), rowOf(stage)?.text ?? null];
      return prompt !== undefined && began !== saved && prompt !== saved;
    },
    /** The stages that have a prompt of their own, saved or not. */
    withPrompts: [...new Set([...(rows ?? []).map(row => row.stage), ...edits.keys()])]
      .filter(stage => typeof (edits.get(stage)?.prompt ?? rowOf(stage)?.text) === 'string')
      .sort((a, b) => Number(isAuditor(a)) - Number(isAuditor(b))),
    edit: (stage: string, part: Edits) =>
      setEdits(last => {
        const saved = valuesOf(rowOf(stage));
        const { began, ...before } = last.get(stage) ?? {};
        const isUnderWay = before.prompt !== undefined && before.prompt !== saved.prompt;
        const differing = Object.entries({ ...before, ...part }).filter(
          ([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key as keyof StageValues])
        );
        const next = new Map(last).set(stage, {
          ...Object.fromEntries(differing),
          began: isUnderWay ? began : saved.prompt
        });
        if (!differing.length) next.delete(stage);
        return next;
      })
  };
}

export type StageForm = ReturnType<typeof useStages>;
const Context = createContext<StageForm | null>(null);

export function StageFormProvider({ agent, children }: { agent: Agent; children: ReactNode }) {
  return <Context.Provider value={useStages(agent)}>{children}</Context.Provider>;
}

export function useStageForm(): StageForm {
  const form = useContext(Context);
  if (!form) throw new Error('Stages are edited inside the agent editor.');
  return form;
}
