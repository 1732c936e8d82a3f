import type { ButtonHTMLAttributes } from 'react';

import { type IconName, ICONS } from './icons';

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement>;

export function Icon({ name }: { name: IconName }) {
  return <span className="timon-icon" aria-hidden dangerouslySetInnerHTML={{ __html: ICONS[name] }} />;
}

export function Button({
  look = 'plain',
  ...props
}: ButtonProps & { look?: 'plain' | 'primary' | 'danger' }) {
  return <button type="button" className="timon-button" data-look={look} {...props} />;
}

export function LinkButton(props: ButtonProps) {
  return <button type="button" className="timon-link" {...props} />;
}

export function IconButton({
  icon,
  label,
  look,
  ...props
}: ButtonProps & { icon: IconName; label: string; look?: 'primary' }) {
  return (
    <button
      type="button"
      className="timon-icon-button"
      data-look={look}
      title={label}
      aria-label={label}
      {...props}
    >
      <Icon name={icon} />
    </button>
  );
}
