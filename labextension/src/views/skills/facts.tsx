import { CopyButton } from '../common/CopyButton';

export function SkillPath({ path }: { path: string }) {
  return (
    <div className="timon-row timon-muted">
      <span data-code="true">{path}</span>
      <CopyButton label="Copy the path" text={() => path} />
    </div>
  );
}

export function AllowedTools({ tools }: { tools: string[] }) {
  if (tools.length === 0) return null;
  return (
    <p className="timon-actions timon-hint">
      Pre-approves
      {tools.map(tool => (
        <code key={tool}>{tool}</code>
      ))}
    </p>
  );
}
