"""What an agent is told before its first message."""
