"""What wraps an agent's process: the sandbox, or a command of the operator's."""
