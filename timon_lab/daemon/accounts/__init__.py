"""Who uses this home, and what each may do."""
