"""An OpenAI-compatible chat endpoint as a backend."""
