"""Git repositories: worktrees, merges and diffs, none of which harms the user's checkout."""
