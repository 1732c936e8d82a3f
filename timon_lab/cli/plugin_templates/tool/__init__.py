"""The Timon plugin my-plugin. Its manifest is timon-plugin.toml."""
