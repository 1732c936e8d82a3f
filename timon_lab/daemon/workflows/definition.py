"""Reading a workflow's YAML into nodes and edges, with every problem at its line."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from pydantic import ValidationError

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.model.workflows import (
    DraftProblem,
    ValueType,
    WorkflowEdge,
    WorkflowField,
    WorkflowGraph,
    WorkflowNode,
)

from .conditions import ORDERINGS
from .document import Item, Path, Unreadable, read_document
from .nodes import KINDS, NAME, NAMING, ConditionNode, Heading, Node, Output, Settings, Slot, fields_of
from .templates import INPUT, LITERAL, references, sole_path
from .values import WORDS, converted

NODES = 100
PROBLEMS = 50
NESTED: tuple[ValueType, ...] = ("object", "array", "any")
TEXT_SETTINGS = ("description", "title", "prompt", "agent", "project")
S = TypeVar("S", bound=Settings)
_EXPECTED = {
    "string_type": "must be text. Put it in quotes",
    "string_too_short": "is empty. Fill it in",
    "dict_type": "must be lines of `name: value`, indented below it",
    "model_type": "must be lines of `name: value`, indented below it",
    "list_type": "must be a list, such as [one, two]",
}


@dataclass
class Definition:
    """Shared between runs, so never changed once it has been read."""

    root: Item
    heading: Heading = field(default_factory=Heading)
    nodes: dict[str, Node] = field(default_factory=dict)
    outlines: dict[str, WorkflowNode] = field(default_factory=dict)
    """Also of the nodes that have a problem, so that the graph keeps its shape while one is typed."""
    edges: list[WorkflowEdge] = field(default_factory=list)
    outputs: list[WorkflowField] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    """Each node comes after those that it needs."""
    problems: list[DraftProblem] = field(default_factory=list)

    @cached_property
    def input(self) -> list[WorkflowField]:
        return fields_of(self.heading.input)

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        needs: dict[str, list[str]] = {name: [] for name in self.outlines}
        for edge in self.edges:
            needs[edge.target].append(edge.source)
        return needs

    def graph(self, more: Iterable[DraftProblem] = ()) -> WorkflowGraph:
        return WorkflowGraph(
            description=self.heading.description,
            input=self.input,
            outputs=self.outputs,
            nodes=list(self.outlines.values()),
            edges=self.edges,
            problems=sorted([*self.problems, *more], key=lambda each: each.line),
        )


def _as_typed(item: Item) -> Any:
    """For where text is meant, since 3.10 as a number comes back as 3.1."""
    if isinstance(item.value, list):
        return [_as_typed(each) for each in item.children.values()]
    return item.text if type(item.value) in (int, float) else item.value


def _slot(item: Item) -> Any:
    if not isinstance(item.value, dict) or str(item.value.get("type")).lower() != "string":
        return item.value
    return item.value | {name: _as_typed(it) for name in ("default", "choices") if (it := item.at(name))}


def _with_texts(item: Item, slots: str) -> Any:
    """The settings of a workflow or a node. `slots` is the one that declares typed values."""
    if not isinstance(item.value, dict):
        return item.value
    settings = item.value | {name: _as_typed(it) for name in TEXT_SETTINGS if (it := item.at(name))}
    # A webhook's body is JSON.
    if str(settings.get("kind")).lower() != "webhook" and (body := item.at("body")):
        settings["body"] = _as_typed(body)
    if (declared := item.at(slots)) and isinstance(declared.value, dict):
        settings[slots] = {name: _slot(each) for name, each in declared.children.items()}
    return settings


class _Reading:
    def __init__(self, root: Item) -> None:
        self._root, self.definition = root, Definition(root)
        self._names: list[str] = []
        self._heading_is_sound = False

    def read(self) -> None:
        found, whole = self.definition, _with_texts(self._root, "input") or {}
        if not isinstance(whole, dict):
            return self._fault((), "A workflow is made of `input:`, `nodes:` and `outputs:`. Start there.")
        if heading := self._settings(Heading, whole, ()):
            found.heading, self._heading_is_sound = heading, True
        listed = given if isinstance(given := whole.get("nodes"), dict) else {}
        if not given or len(listed) > NODES:
            return self._fault(("nodes",), f"A workflow has 1 to {NODES} nodes. List them under `nodes:`.")
        self._names = list(listed)
        for name in listed:
            self._node(name, _with_texts(self._root.children["nodes"].children[name], "outputs"))
        for name in found.outlines:
            self._link(name, listed[name])
        for name, output in found.heading.outputs.items():
            self._output(name, output)
        try:
            found.order = list(TopologicalSorter(found.needs).static_order())
        except CycleError as error:
            chain = error.args[1]
            self._fault(("nodes", chain[0]), f"That is a cycle: {' → '.join(chain)}. Drop one of the links.")
        return None

    def _fault(self, path: Path, message: str) -> None:
        problems, problem = (
            self.definition.problems,
            DraftProblem(line=self._root.line_of(path), message=message),
        )
        if len(problems) < PROBLEMS and problem not in problems:
            problems.append(problem)

    def _settings(self, model: type[S], given: dict[str, Any], place: Path) -> S | None:
        try:
            return model.model_validate(given)
        except ValidationError as error:
            for problem in error.errors()[:PROBLEMS]:
                inner = tuple(each for each in problem["loc"] if each != "[key]")
                name = one_line(next((it for it in reversed(inner) if isinstance(it, str)), ""), 60)
                if problem["type"] == "missing":
                    message = f"`{(*place, *inner)[-2]}` needs `{name}`. Add it."
                elif problem["type"] == "extra_forbidden":
                    known = (model if len(inner) == 1 else Slot).model_fields
                    hint = did_you_mean(name, known) or f" Use: {', '.join(known)}."
                    message = f"There is no setting `{name}` here.{hint}"
                else:
                    said = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
                    message = f"`{name}` {_EXPECTED.get(problem['type'], said.removeprefix('String '))}."
                self._fault((*place, *inner), message)
            return None

    def _node(self, name: str, given: Any) -> None:
        place, kinds = ("nodes", name), ", ".join(KINDS)
        if not NAME.fullmatch(name) or name == INPUT:
            return self._fault(place, f"`{one_line(name, 60)}` cannot be a node's name. {NAMING}.")
        if not isinstance(given, dict) or not isinstance(typed := given.get("kind"), str):
            return self._fault(place, f"`{name}` needs a `kind:` indented below it, one of: {kinds}.")
        if (kind := next((each for each in KINDS if each == typed.lower()), None)) is None:
            hint = did_you_mean(typed, KINDS) or f" Use one of: {kinds}."
            return self._fault((*place, "kind"), f"There is no kind `{one_line(typed, 60)}`.{hint}")
        outline = WorkflowNode(id=name, kind=kind, line=self._root.line_of(place), summary="")
        self.definition.outlines[name] = outline
        if node := self._settings(KINDS[kind], given | {"kind": kind}, place):
            self.definition.nodes[name] = node
            outline.summary, outline.outputs = node.summary, node.gives
        return None

    def _link(self, name: str, given: dict[str, Any]) -> None:
        found, place = self.definition, ("nodes", name)
        links: dict[str, Any] = {}
        node = found.nodes.get(name)
        for at, path in dict.fromkeys(references(node.templates if node else {}, place)):
            self._type_of(path, at)
            links[path.partition(".")[0]] = None
        for setting, label in (("after", None), ("when", "yes"), ("unless", "no")):
            listed = given.get(setting) or []
            for other in map(str, listed[:NODES] if isinstance(listed, list) else [listed]):
                outline = found.outlines.get(other)
                if other not in self._names and len(found.problems) < PROBLEMS:
                    hint = did_you_mean(other, self._names) or " Add it, or take it out."
                    self._fault((*place, setting), f"There is no node `{one_line(other, 60)}`.{hint}")
                elif label and outline and not KINDS[outline.kind].ANSWER:
                    wrong = f"`{setting}` takes a condition or an approval, which `{other}` is not"
                    self._fault((*place, setting), f"{wrong}. Use `after`.")
                elif label == "no" and links.get(other) == "yes":
                    self._fault((*place, setting), f"`{other}` is in `when` too. Take it out of one.")
                links[other] = label
        found.edges += [
            WorkflowEdge(source=other, target=name, label=label)
            for other, label in links.items()
            if other in found.outlines
        ]
        if isinstance(node, ConditionNode):
            self._condition(node, place)

    def _condition(self, node: ConditionNode, place: Path) -> None:
        tests = node.templates
        if not any(references(node.value)):
            example = '`value: "{{score.accuracy}}"` with `above: 0.9`'
            return self._fault((*place, "value"), f"`value` is no expression. Write, say, {example}.")
        if tests.keys() & ORDERINGS.keys():
            for setting in (each for each in tests if each == "value" or each in ORDERINGS):
                self._require_type(tests[setting], "number", (*place, setting))
        elif len(tests) == 1:
            fix = "Add a test, such as `equals` or `above`"
            self._require_type(node.value, "boolean", (*place, "value"), fix)
        if "one_of" in tests:
            self._require_type(node.one_of, "array", (*place, "one_of"))
        kind = self._type_of(sole_path(node.value) or "") if sole_path(node.value) else "string"
        compared = [(setting, tests.get(setting)) for setting in ("equals", "not_equals")]
        compared += [("one_of", each) for each in node.one_of] if isinstance(node.one_of, list) else []
        for setting, other in compared:
            if other is not None and kind != "any":
                wanted = "number" if kind == "integer" else kind
                fix = "Text goes in quotes, and nothing else does"
                fix = f"That goes for each entry. {fix}" if setting == "one_of" else fix
                self._require_type(other, wanted, (*place, setting), fix, exactly=True)
        return None

    def _output(self, name: str, output: Output) -> None:
        place, described = ("outputs", name), output.named(name)
        for at, path in references(output.value, place):
            self._type_of(path, at)
        if output.type != "any":
            self._require_type(output.value, output.type, place)
        elif sole := sole_path(output.value):
            described.type = self._type_of(sole)
        self.definition.outputs.append(described)

    def _require_type(
        self, template: Any, wanted: ValueType, place: Path, fix: str = "Correct it", *, exactly: bool = False
    ) -> None:
        if path := sole_path(template):
            kind = self._type_of(path)
            fits = kind in ("any", wanted) or (kind, wanted) == ("integer", "number")
        elif isinstance(template, str) and any(references(template)):
            fits = wanted == "string"
        else:
            try:
                fits = converted(template, wanted) == template or not exactly
            except ValueError:
                fits = False
        if not fits:
            self._fault(place, f"`{place[-1]}` must be {WORDS[wanted]}. {fix}.")

    def _type_of(self, path: str, place: Path | None = None) -> ValueType:
        """With a `place`, a path that leads nowhere is a problem there."""
        source, *steps = path.split(".")
        node, fault, kind = self.definition.nodes.get(source), None, None
        if len(self.definition.problems) >= PROBLEMS:
            return "any"
        if source != INPUT and source not in self._names:
            hint = did_you_mean(source, [INPUT, *self._names]) or f" Start with `input.` or a node. {LITERAL}"
            fault = f"there is no node `{one_line(source, 60)}`.{hint}"
        elif node or (source == INPUT and self._heading_is_sound):
            types = {each.name: each.type for each in (node.gives if node else self.definition.input)}
            kind = types.get(steps[0]) if steps else "object"
            if kind is None:
                listed = f" It has: {', '.join(types)}." if types else ""
                hint = did_you_mean(steps[0], types) or listed or " Declare it first."
                fault = f"`{source}` has no `{one_line(steps[0], 60)}`.{hint}"
            elif len(steps) > 1 and kind not in NESTED:
                fault = f"`{steps[0]}` is {WORDS[kind]}, with nothing inside. Stop at it."
        if fault and place:
            self._fault(place, f"In {{{{{one_line(path, 80)}}}}}, {fault}")
        return kind if kind and len(steps) <= 1 else "any"


@lru_cache(maxsize=128)
def read_definition(text: str) -> Definition:
    """Never raises. A long text takes a moment, so call it off the event loop."""
    try:
        reading = _Reading(read_document(text))
    except Unreadable as error:
        return Definition(Item(1), problems=[DraftProblem(line=error.line, message=error.message)])
    reading.read()
    return reading.definition
