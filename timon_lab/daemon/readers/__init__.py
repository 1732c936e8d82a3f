"""Large reads: a cheaper model reads a big file, and answers an agent's question about it."""
