"""The names that Jupyter's configuration needs at its start, before pydantic is loaded."""

from typing import Literal

PermissionMode = Literal["plan", "ask", "accept-edits", "bypass"]
SANDBOX = "sandbox"
