"""Tasks, and the pipeline that takes them from code to merge."""
