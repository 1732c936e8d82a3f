"""Argument types that the generated clients and the CLI treat specially."""

from typing import Annotated

from pydantic import Field

# folder: the client makes it absolute. file: the CLI adds --NAME-file. piped: it reads --file or stdin.
FolderPath = Annotated[str, Field(max_length=1000), "folder"]
FileText = Annotated[str, "file"]
PipedText = Annotated[str, "piped"]
Label = Annotated[str, Field(max_length=200)]
Seconds = Annotated[float, Field(ge=0, le=50)]
"""Short enough for any proxy or MCP client. A caller that wants to wait longer calls again."""
Count = Annotated[int, Field(ge=1, le=1000)]
Ordinal = Annotated[int, Field(ge=1, lt=2**31)]
