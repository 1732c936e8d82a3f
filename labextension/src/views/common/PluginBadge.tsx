/** Marks what a plugin created. The plugin may change or delete it again. */
export function PluginBadge({ of, short }: { of?: { plugin?: string | null }; short?: boolean }) {
  if (!of?.plugin) return null;
  return (
    <span
      className="timon-badge"
      title={`The plugin ${of.plugin} created this, and may change or delete it.`}
    >
      {short ? 'plugin' : `plugin: ${of.plugin}`}
    </span>
  );
}
