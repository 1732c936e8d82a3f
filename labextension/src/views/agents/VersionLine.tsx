import { capitalised, moment } from '../common/format';

interface VersionLineProps {
  title: string;
  change: string;
  author: string | null;
  saved_at: string;
}

export function VersionLine({ title, change, author, saved_at }: VersionLineProps) {
  return (
    <span className="timon-version-line">
      <strong className="timon-ellipsis">{title}</strong>
      <span className="timon-hint">
        {capitalised(change)} {author === null ? 'outside Timon' : `by ${author}`} · {moment(saved_at)}
      </span>
    </span>
  );
}
