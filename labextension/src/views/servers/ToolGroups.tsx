import { type ReactNode, useState } from 'react';

import type { ServerTool } from '../../api/generated';
import { GROUPS } from './wording';

const SEARCHED_FROM = 15;

interface ToolGroupsProps {
  tools: ServerTool[] | null;
  heading: (group: (typeof GROUPS)[number], tools: ServerTool[]) => ReactNode;
  row: (tool: ServerTool) => ReactNode;
}

export function ToolGroups({ tools, heading, row }: ToolGroupsProps) {
  const [query, setQuery] = useState('');
  if (!tools) return <p className="timon-hint">Its tools are not known until it has answered.</p>;
  if (tools.length === 0) return <p className="timon-hint">It offers no tools.</p>;
  const matches = (tool: ServerTool) =>
    `${tool.name} ${tool.description}`.toLowerCase().includes(query.trim().toLowerCase());
  return (
    <>
      {tools.length >= SEARCHED_FROM && (
        <input
          aria-label="Search tools"
          placeholder="Search tools"
          value={query}
          onChange={event => setQuery(event.target.value)}
        />
      )}
      {!tools.some(matches) && <p className="timon-hint">None matches.</p>}
      {GROUPS.map(each => {
        const members = tools.filter(tool => tool.group === each.group);
        return (
          members.some(matches) && (
            <div key={each.group} className="timon-server-group" role="group" aria-label={each.label}>
              <div className="timon-actions">
                <strong>{heading(each, members)}</strong>
                <span className="timon-hint">{each.meaning}</span>
              </div>
              <ul>
                {members.filter(matches).map(tool => (
                  <li key={tool.name}>
                    {row(tool)}
                    <small title={tool.description}>{tool.description}</small>
                  </li>
                ))}
              </ul>
            </div>
          )
        );
      })}
    </>
  );
}
