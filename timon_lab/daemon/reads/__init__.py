"""Which skills agents read, and how a description changes that."""
