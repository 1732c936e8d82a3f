interface Made {
  plugin?: string | null;
  library?: boolean;
}

/** Marks what a plugin created, or the operator provides. */
export function OriginBadge({ of, short }: { of?: Made; short?: boolean }) {
  if (of?.library) {
    return (
      <span className="timon-badge" title="The operator provides it. Duplicate it to make changes.">
        library
      </span>
    );
  }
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
