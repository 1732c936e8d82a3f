"""`kernel=True`: an agent looks at the notebook's variables, and runs code among them."""

import ast
import base64
import inspect
import linecache
import sys
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from types import CodeType, ModuleType
from typing import Any

from IPython import get_ipython

from timon_lab.model.functions import CallResult

from .capture import capturing
from .identity import Endpoint, acting_as
from .serving import as_picture, cut, failure_of, result_of
from .values import is_a, png_of

FILE = "<agent's code>"
PICTURES = 5


def _namespace() -> dict[str, Any]:
    shell = get_ipython()
    return shell.user_ns if shell else vars(sys.modules["__main__"])


def inspect_variable(name: object) -> CallResult:
    """Takes a name and no expression, because it needs no approval."""
    hidden = getattr(get_ipython(), "user_ns_hidden", {})
    variables = {
        key: value
        for key, value in _namespace().items()
        if not key.startswith("_")
        and not isinstance(value, ModuleType)
        and not (key in hidden and hidden[key] is value)
    }
    if not name:
        shapes = {
            key: value.shape
            for key, value in variables.items()
            if is_a(value, "numpy", "ndarray") or is_a(value, "pandas", "DataFrame")
        }
        lines = [
            f"{key}: {type(value).__name__} {shapes.get(key, '')}".strip() for key, value in variables.items()
        ]
        return CallResult(text=cut("\n".join(lines)) or "There are no variables.")
    if not isinstance(name, str) or name not in variables:
        return CallResult(text=f"There is no variable {name!r}. With no name, this lists them.", failed=True)
    if is_a(value := variables[name], "pandas", "DataFrame"):
        from .frames import frame_summary

        return CallResult(text=cut(frame_summary(value)))
    return result_of(value) if isinstance(value, str) or png_of(value) else CallResult(text=cut(repr(value)))


def _compile(code: str) -> list[CodeType]:
    """The statements, and apart from them a last expression, whose value is wanted."""
    shell = get_ipython()
    source = shell.transform_cell(code) if shell else code
    linecache.cache[FILE] = (len(source), None, source.splitlines(keepends=True), FILE)
    module = ast.parse(source, FILE)
    pieces: list[tuple[Any, str]] = [(module, "exec")]
    if module.body and isinstance(last := module.body[-1], ast.Expr):
        module.body.pop()
        pieces.append((ast.Expression(last.value), "eval"))
    return [compile(tree, FILE, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) for tree, mode in pieces]


def _figures() -> set[int]:
    return (
        set(sys.modules["matplotlib.pyplot"].get_fignums()) if "matplotlib.pyplot" in sys.modules else set()
    )


class _Run:
    def __init__(self, acting: Endpoint) -> None:
        self.value: Any = None
        self.result = CallResult()
        self._acting = acting

    @contextmanager
    def recorded(self) -> Iterator[None]:
        figures, failure = _figures(), CallResult()
        with acting_as(self._acting), capturing() as captured:
            try:
                yield
            except (Exception, SystemExit) as error:
                failure = failure_of(error)
        shown = captured.displays
        images = [each["image/png"] for each in shown if "image/png" in each]
        pictures = [base64.b64decode(each) if isinstance(each, str) else each for each in images]
        for number in sorted(_figures() - figures):
            pyplot = sys.modules["matplotlib.pyplot"]
            pictures.append(png_of(pyplot.figure(number)))
            pyplot.close(number)
        texts = [captured.text.getvalue(), *(each.get("text/plain", "") for each in shown)]
        texts += ["" if self.value is None else repr(self.value), failure.text]
        self.result = CallResult(
            text=cut("\n".join(filter(None, map(str.rstrip, texts)))),
            failed=failure.failed,
            pictures=[as_picture(each) for each in (pictures or [png_of(self.value)])[:PICTURES] if each],
        )


def run_code(code: str, acting: Endpoint) -> CallResult | Awaitable[CallResult]:
    pieces, run = _compile(code), _Run(acting)

    async def awaiting() -> CallResult:
        with run.recorded():
            for piece in pieces:
                value = eval(piece, _namespace())
                run.value = await value if piece.co_flags & inspect.CO_COROUTINE else value
        return run.result

    if any(piece.co_flags & inspect.CO_COROUTINE for piece in pieces):
        return awaiting()
    with run.recorded():
        for piece in pieces:
            run.value = eval(piece, _namespace())
    return run.result
