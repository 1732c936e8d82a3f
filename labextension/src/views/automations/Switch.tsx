interface SwitchProps {
  label: string;
  value: boolean;
  /** Why it cannot be changed. */
  lacking?: string;
  onChange: (value: boolean) => void;
}

export function Switch({ label, value, lacking, onChange }: SwitchProps) {
  return (
    <button
      type="button"
      role="switch"
      className="timon-switch"
      aria-label={label}
      aria-checked={value}
      title={lacking ?? (value ? 'On' : 'Off')}
      disabled={Boolean(lacking)}
      onClick={() => onChange(!value)}
    />
  );
}
