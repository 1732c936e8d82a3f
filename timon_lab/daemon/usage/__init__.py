"""What agents have spent, without what they said: as Parquet files, and as Prometheus metrics."""
