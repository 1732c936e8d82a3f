"""The docstrings under a record's fields, read from the source only when a schema is asked for.

Pydantic's `use_attribute_docstrings` reads them at import, which nearly doubles the daemon's loading time.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

Docs = dict[str, str | None]


def _docs_in(body: list[ast.stmt]) -> Docs:
    docs: Docs = {}
    for statement, following in pairwise([*body, None]):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                docs[name] = inspect.cleandoc(text)
            case ast.AnnAssign(target=ast.Name(id=name)), _:
                docs[name] = None
    return docs


@cache
def _docs_by_class(module: str) -> dict[str, Docs]:
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {each.name: _docs_in(each.body) for each in statements if isinstance(each, ast.ClassDef)}


def field_docs(record: type) -> dict[str, str]:
    docs: Docs = {}
    for each in reversed(record.__mro__):
        if each.__module__.startswith("timon_lab."):
            docs |= _docs_by_class(each.__module__).get(each.__name__, {})
    return {name: text for name, text in docs.items() if text}
