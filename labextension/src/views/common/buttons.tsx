import type { ButtonHTMLAttributes } from 'react';

import { type IconName, ICONS } from './icons';
import { lackOf, type Needs, useLacking, useMe } from './rights';

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & Needs;

/** Without the right that it `needs`, it is disabled and names that right. */
function Control({ needs, owner, ...props }: ButtonProps) {
  const ofAnother = lackOf(useMe(), { owner });
  const lacking = useLacking(...(needs ? [needs] : [])) ?? ofAnother;
  return <button type="button" {...props} {...(lacking && { disabled: true, title: lacking })} />;
}

export function Icon({ name }: { name: IconName }) {
  return <span className="timon-icon" aria-hidden dangerouslySetInnerHTML={{ __html: ICONS[name] }} />;
}

export function Button({
  look = 'plain',
  ...props
}: ButtonProps & { look?: 'plain' | 'primary' | 'danger' }) {
  return <Control className="timon-button" data-look={look} {...props} />;
}

export function LinkButton(props: ButtonProps) {
  return <Control className="timon-link" {...props} />;
}

export function IconButton({
  icon,
  label,
  look,
  ...props
}: ButtonProps & { icon: IconName; label: string; look?: 'primary' }) {
  return (
    <Control className="timon-icon-button" data-look={look} title={label} aria-label={label} {...props}>
      <Icon name={icon} />
    </Control>
  );
}
