"""What agents record, and the rules that people curate."""
