/** What a new workflow starts as. It runs as it stands, and calls no model. */
export const EXAMPLE = `description: Warn when agents have spent too much

input:
  limit: { type: number, default: 5 }

nodes:
  spent:
    kind: sql
    query: >
      select coalesce(sum(cost_usd), 0)
      from missions
      where started_at > now() - interval 1 day

  too_much:
    kind: condition
    value: "{{spent.value}}"
    above: "{{input.limit}}"

  warn:
    kind: notify
    when: too_much
    title: "Agents spent {{spent.value}} USD today"

outputs:
  dollars: "{{spent.value}}"
`;

/** The settings that a new node of each kind starts with. */
export const SNIPPETS = {
  agent: ['agent: NAME', 'prompt: |', '  What to ask.', 'outputs: { good: boolean, reason: string }'],
  task: ['title: What to do', 'type: research', 'agent: NAME', 'body: |', '  The details.'],
  notebook: ['path: report.ipynb', 'parameters: { threshold: 0.9 }', 'outputs: { accuracy: number }'],
  sql: ['query: select count(*) from tasks where status = $status', 'params: { status: blocked }'],
  condition: ['value: "{{NODE.OUTPUT}}"', 'at_least: 1'],
  approval: ['title: Go ahead?'],
  notify: ['title: What happened'],
  webhook: ['url: https://example.org/hook', 'body: { text: What happened }']
};
export type Kind = keyof typeof SNIPPETS;

/** The text with a node added below the others, and the line that it starts on. */
export function withNode(text: string, kind: Kind, taken: string[]): { text: string; line: number } {
  const lines = text.trimEnd().split('\n');
  let head = lines.findIndex(line => line.startsWith('nodes:'));
  if (head < 0) head = lines.push('nodes:') - 1;
  const next = lines.findIndex((line, index) => index > head && /^[^\s#]/.test(line));
  let end = next < 0 ? lines.length : next;
  while (end > head + 1 && /^(#.*|\s*)$/.test(lines[end - 1] ?? '')) end--;
  const indent = /^( +)[^\s#]/m.exec(lines.slice(head + 1, end).join('\n'))?.[1] ?? '  ';
  let name: string = kind;
  for (let number = 2; taken.includes(name); number++) name = `${kind}_${number}`;
  const after = taken.slice(-1).map(last => `after: ${last}`);
  const settings = [`kind: ${kind}`, ...after, ...SNIPPETS[kind]].map(line => indent.repeat(2) + line);
  lines.splice(end, 0, '', `${indent}${name}:`, ...settings);
  return { text: `${lines.join('\n')}\n`, line: end + 2 };
}
