"""Messages between agents, and notifications."""
