"""`output=`: a type as a schema for the agent, and the agent's JSON as a value of that type."""

import dataclasses
import json
import sys
from typing import Any

from pydantic import BaseModel, PydanticUserError, RootModel, TypeAdapter, ValidationError

from timon_lab.model.errors import TimonError

TYPES = "a pydantic model, a dataclass, list[...], Literal[...], a plain type or pd.DataFrame"


def problems_of(error: ValidationError, whole: str) -> str:
    lines = [
        f"{'.'.join([whole, *map(str, each['loc'])]).lstrip('.')}: {each['msg']}"
        + ("" if each["type"] == "missing" else f" (got {repr(each['input'])[:80]})")
        for each in error.errors()[:10]
    ]
    return "\n".join(lines + [f"And {error.error_count() - 10} more."] * (error.error_count() > 10))


class Output:
    """A dict is taken as a JSON Schema, which the daemon checks."""

    def __init__(self, wanted: Any) -> None:
        self._wanted = wanted
        self._is_frame = "pandas" in sys.modules and wanted is sys.modules["pandas"].DataFrame
        self.is_typed = not isinstance(wanted, dict)
        try:
            if isinstance(wanted, str | list | tuple | set | BaseModel):
                raise TypeError(wanted)
            carried = list[dict[str, Any]] if self._is_frame else wanted if self.is_typed else Any
            self._adapter: TypeAdapter[Any] = TypeAdapter(carried)
            self.schema: dict[str, Any] = self._adapter.json_schema() if self.is_typed else wanted
        except (PydanticUserError, TypeError) as error:
            why = (
                error.message.partition(". ")[0] if isinstance(error, PydanticUserError) else "It is no type"
            )
            raise TimonError(
                "invalid", f"output={wanted!r} cannot travel as JSON. {why}. Use {TYPES}."
            ) from None
        if self._is_frame:
            self.schema["description"] = "A table: an object for each row, all with the same keys."

    @property
    def fields(self) -> list[str] | None:
        """The names of its parts, if it has named parts."""
        wanted = self._wanted
        if isinstance(wanted, type) and issubclass(wanted, BaseModel) and not issubclass(wanted, RootModel):
            return [*wanted.model_fields, *wanted.model_computed_fields]
        if dataclasses.is_dataclass(wanted):
            return [field.name for field in dataclasses.fields(wanted)]
        return list(getattr(wanted, "_fields", None) or self.schema.get("properties", ())) or None

    def parse(self, value: Any) -> Any:
        """Raises `ValueError` with what does not fit."""
        try:
            parsed = self._adapter.validate_json(json.dumps(value))
        except ValidationError as error:
            raise ValueError(problems_of(error, "value")) from None
        except Exception as error:  # From one of the type's own validators.
            raise ValueError(f"Checking the value raised {error!r}.") from error
        if not self._is_frame:
            return parsed
        for number, row in enumerate(parsed):
            if row.keys() != parsed[0].keys():
                raise ValueError(
                    f"value.{number}: Each row needs the keys {list(parsed[0])}; use null for a gap."
                )
        from .columns import typed_column

        columns = {
            name: typed_column([row[name] for row in parsed]) for name in (parsed[0] if parsed else ())
        }
        return self._wanted(columns or parsed)
