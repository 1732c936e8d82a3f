"""DuckDB: the connection, its migrations, the public views and guarded SQL."""
