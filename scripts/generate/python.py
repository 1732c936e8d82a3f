"""The Python clients, as plain methods: the only kind whose arguments a notebook completes."""

import inspect
import keyword
import textwrap
from collections.abc import Sequence
from datetime import datetime
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from timon_lab.daemon.core.operations import Operation

from .annotations import NOTICE, is_union, treatment

WITHOUT_PLURAL = {
    "audit",
    "auditor",
    "cache",
    "client",
    "daemon",
    "docs",
    "history",
    "instructions",
    "policy",
    "main",
    "mcp",
    "memory",
    "orchestration",
    "trash",
    "usage",
    "vault",
}
# By the marker on an argument's type.
TAKEN_AS = {"folder": "Folder", "binary": "bytes | str"}
SENT_AS = {"folder": "absolute({0})", "binary": "b64encode({0}).decode() if isinstance({0}, bytes) else {0}"}
Namespace = tuple[str, ...]


def attribute_path(operation: Operation) -> tuple[str, ...]:
    *nouns, verb = operation.name.split(".")
    plural = (noun if noun in WITHOUT_PLURAL else f"{noun}s" for noun in nouns)
    return (*plural, f"{verb}_" if keyword.iskeyword(verb) else verb)


class _Module:
    def __init__(self, operations: Sequence[Operation], awaitable: bool) -> None:
        # Only an agent's MCP client can use the others.
        self._operations = [each for each in operations if each.callers != "agents"]
        self._prefix, self._async, self._await = ("Async", "async ", "await ") if awaitable else ("", "", "")
        self._imports: set[str] = set()

    def source(self) -> str:
        paths = [attribute_path(each) for each in self._operations]
        namespaces = sorted({path[:length] for path in paths for length in range(len(path))}, reverse=True)
        classes = [self._class(namespace, namespaces) for namespace in namespaces]
        head = [
            f'"""{NOTICE}"""\n\n# fmt: off\n# ruff: noqa: E501, I001',
            "import builtins\nfrom base64 import b64encode\nfrom typing import Any, Literal\n",
            "from timon_lab.model.base import Records",
            *sorted(self._imports),
            f"\nfrom .wire import {self._prefix}Call, Folder, absolute, many, moments, one",
        ]
        return "\n\n\n".join(["\n".join(head), *classes]) + "\n"

    def _class_name(self, namespace: Namespace) -> str:
        return self._prefix + "".join(map(str.title, namespace)) + "Api"

    def _class(self, namespace: Namespace, namespaces: list[Namespace]) -> str:
        children = sorted(each for each in namespaces if each and each[:-1] == namespace)
        setup = [f"def __init__(self, call: {self._prefix}Call) -> None:", "    self._call = call"]
        setup += [f"    self.{child[-1]} = {self._class_name(child)}(call)" for child in children]
        methods = [self._method(each) for each in self._operations if attribute_path(each)[:-1] == namespace]
        body = textwrap.indent("\n\n".join(["\n".join(setup), *methods]), "    ")
        return f"class {self._class_name(namespace)}:\n{body}"

    def _method(self, operation: Operation) -> str:
        declared, sent = ["self"], []
        for each in operation.parameters:
            if each.kind is inspect.Parameter.KEYWORD_ONLY and "*" not in declared:
                declared.append("*")
            default = "" if each.default is each.empty else f" = {each.default!r}"
            declared.append(f"{each.name}: {self._type(each.annotation)}{default}")
            value = SENT_AS.get(treatment(each.annotation) or "", "{0}").format(each.name)
            sent.append(f"{each.name!r}: {value}")
        call = f"{self._await}self._call({operation.name!r}, {{{', '.join(sent)}}})"
        if operation.returns is NoneType:
            returns, statement = "None", call
        elif operation.returns is bytes:
            returns, statement = "bytes", f"return {call}"
        elif operation.returns == list[datetime]:
            returns, statement = self._type(operation.returns), f"return moments({call})"
        elif get_origin(operation.returns) is list:
            record = self._type(get_args(operation.returns)[0])
            returns, statement = f"Records[{record}]", f"return many({record}, {call})"
        else:
            returns = self._type(operation.returns)
            statement = f"return one({returns}, {call})"
        body = textwrap.indent(f'"""{operation.description}"""\n{statement}', "    ")
        return (
            f"{self._async}def {attribute_path(operation)[-1]}({', '.join(declared)}) -> {returns}:\n{body}"
        )

    def _type(self, annotation: Any) -> str:
        origin, members = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return TAKEN_AS.get(treatment(annotation) or "") or self._type(members[0])
        if origin is Literal:
            return f"Literal[{', '.join(map(repr, members))}]"
        if is_union(annotation):
            return " | ".join(map(self._type, members))
        if origin is not None:
            # Qualified, because some classes have a method named `list`.
            return f"builtins.{origin.__name__}[{', '.join(map(self._type, members))}]"
        if annotation.__module__ != "builtins" and annotation is not Any:
            self._imports.add(f"from {annotation.__module__} import {annotation.__name__}")
        return "None" if annotation is NoneType else str(annotation.__name__)


def python_client(operations: Sequence[Operation], awaitable: bool) -> str:
    return _Module(operations, awaitable).source()
