import type { Mission } from '../../api/generated';
import { Fact } from '../common/Fact';
import { compactCount, dollars, exactCount, totalTokens, UNKNOWN } from '../common/format';
import { Popover } from '../common/Popover';

export function Usage({ mission }: { mission: Mission }) {
  const { context_used: used, context_size: size, input_tokens, output_tokens, cost_usd } = mission;
  const percent = used !== null && size ? Math.min(100, Math.round((100 * used) / size)) : null;
  const tokens = totalTokens(mission);
  const spent =
    cost_usd !== null ? dollars(cost_usd) : tokens !== null ? `${compactCount(tokens)} tokens` : 'Usage';
  const rows = {
    Context:
      used === null
        ? UNKNOWN
        : `${compactCount(used)}${size ? ` of ${compactCount(size)} (${percent ?? 0}%)` : ''}`,
    'Input tokens': exactCount(input_tokens),
    'Of those, cached': exactCount(mission.cached_tokens),
    'Output tokens': exactCount(output_tokens),
    Cost: dollars(cost_usd)
  };
  const face = (
    <>
      {percent !== null && (
        <svg className="timon-gauge" viewBox="0 0 16 16" aria-hidden>
          <circle cx="8" cy="8" r="6" />
          <circle cx="8" cy="8" r="6" pathLength="100" strokeDasharray={`${percent} 100`} />
        </svg>
      )}
      {spent}
    </>
  );
  return (
    <Popover
      label="Context, tokens and cost"
      control="usage"
      className="timon-quiet-button timon-usage"
      face={face}
      worded
    >
      {() => (
        <dl className="timon-facts">
          {Object.entries(rows).map(([name, value]) => (
            <Fact key={name} name={name}>
              {value}
            </Fact>
          ))}
        </dl>
      )}
    </Popover>
  );
}
