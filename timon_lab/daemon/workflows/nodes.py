"""What each kind of node is given, and what it gives."""

import keyword
import re
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.outside.addresses import checked_url
from timon_lab.daemon.toolservers.placeholders import PLACEHOLDER as VAULT_REFERENCE
from timon_lab.model.errors import TimonError
from timon_lab.model.inbox import NotificationLevel
from timon_lab.model.tasks import TaskType
from timon_lab.model.workflows import NodeKind, ValueType, WorkflowField

from .conditions import TESTS
from .templates import references
from .values import fitted

NAME = re.compile(r"[^\W\d][\w-]{0,63}")
NAMING = "Use up to 64 letters, digits, `_` and `-`, starting with a letter"


def _name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError(f"cannot be a name. {NAMING}")
    return name


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise ValueError("cannot be a variable. Use letters, digits and `_`, starting with a letter")
    return name


def _fixed(text: str) -> str:
    if any(references(text)):
        raise ValueError("takes no placeholder, so that no input can choose it. Write it out")
    return text


def _query(text: str) -> str:
    if any(references(text)):
        raise ValueError('takes no placeholder. Write $day in it, and add `params: {day: "{{input.day}}"}`')
    return text


def _url(url: str) -> str:
    try:
        return url if VAULT_REFERENCE.fullmatch(url) else checked_url(url, local=True)
    except TimonError as error:
        raise ValueError(f"cannot be called. {error.message.removesuffix('.')}") from None


def _notebook(path: str) -> str:
    if not path.lower().endswith(".ipynb") or not path.isprintable():
        raise ValueError("is not a notebook. Name a file that ends in .ipynb")
    return path


def _lower(word: Any) -> Any:
    return word.lower() if isinstance(word, str) else word


Word = BeforeValidator(_lower)
Name = Annotated[str, AfterValidator(_name)]
Variable = Annotated[str, AfterValidator(_variable)]
Text = Annotated[str, Field(min_length=1)]
Fixed = Annotated[Text, AfterValidator(_fixed)]
Names = Annotated[
    list[str], Field(max_length=100), BeforeValidator(lambda it: it if isinstance(it, list) else [it])
]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """`after:` with nothing behind it is as if left out. A test may well compare with null."""
        if not isinstance(given, dict):
            return given
        return {name: it for name, it in given.items() if it is not None or name in TESTS}


class Slot(Settings):
    type: Annotated[ValueType, Word] = "any"
    description: str = ""
    required: bool = True
    default: Any = None
    choices: list[Any] = []

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        try:
            self.choices = [fitted(each, WorkflowField(name="", type=self.type)) for each in self.choices]
            self.default = None if self.default is None else fitted(self.default, self.named(""))
        except ValueError as error:
            raise ValueError(f"has a default or a choice that {error}") from None
        return self

    def named(self, name: str) -> WorkflowField:
        own = self.model_dump(include=set(Slot.model_fields))
        return WorkflowField(**own | {"name": name, "required": self.required and self.default is None})


Typed = Annotated[Slot, BeforeValidator(lambda it: it if isinstance(it, dict) else {"type": it})]


def fields_of(slots: dict[str, Slot]) -> list[WorkflowField]:
    return [slot.named(name) for name, slot in slots.items()]


class Node(Settings):
    TEXTS: ClassVar[tuple[str, ...]] = ()
    """The settings that take placeholders: as text, marked for an agent, or as values with their types."""
    PROMPTS: ClassVar[tuple[str, ...]] = ()
    VALUES: ClassVar[tuple[str, ...]] = ()
    GIVES: ClassVar[dict[str, ValueType]] = {}
    ANSWER: ClassVar[str | None] = None
    """The output that says yes or no."""

    kind: NodeKind
    after: Names = []
    when: Names = []
    unless: Names = []
    join: Annotated[Literal["all", "any", "always"], Word] = "all"

    @property
    def templates(self) -> dict[str, Any]:
        names = (*self.TEXTS, *self.PROMPTS, *self.VALUES)
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}

    @property
    def gives(self) -> list[WorkflowField]:
        return [WorkflowField(name=name, type=kind) for name, kind in self.GIVES.items()]

    @property
    def summary(self) -> str:
        return one_line(getattr(self, "title", ""), 80)


class AgentNode(Node):
    PROMPTS, GIVES = ("prompt",), {"text": "string"}

    agent: Fixed
    prompt: Text
    outputs: dict[Name, Typed] = {}

    @property
    def gives(self) -> list[WorkflowField]:
        return [*(it for it in super().gives if it.name not in self.outputs), *fields_of(self.outputs)]

    @property
    def summary(self) -> str:
        return self.agent


class TaskNode(Node):
    TEXTS = ("title", "body")
    GIVES = {"task_id": "string", "result": "string", "verdict": "string", "merge_sha": "string"}

    title: Annotated[Text, Field(max_length=200)]
    body: str = ""
    agent: Fixed | None = None
    project: Annotated[Fixed, Field(max_length=200)] | None = None
    type: Annotated[TaskType, Word] = "code"


class NotebookNode(Node):
    VALUES, GIVES = ("parameters",), {"notebook": "string"}

    path: Annotated[Fixed, AfterValidator(_notebook)]
    parameters: dict[Variable, Any] = {}
    outputs: dict[Variable, Typed] = {}
    timeout: Annotated[float, Field(gt=0, le=7 * 86_400)] = 3600
    repeatable: bool = True

    @property
    def gives(self) -> list[WorkflowField]:
        return [*(it for it in super().gives if it.name not in self.outputs), *fields_of(self.outputs)]

    @property
    def summary(self) -> str:
        return self.path


class SqlNode(Node):
    VALUES, GIVES = ("params",), {"rows": "array", "count": "integer", "first": "object", "value": "any"}

    query: Annotated[Text, AfterValidator(_query)]
    params: dict[Variable, Any] = {}

    @property
    def summary(self) -> str:
        return one_line(self.query, 80)


class ConditionNode(Node):
    VALUES, GIVES, ANSWER = ("value", *TESTS), {"result": "boolean"}, "result"

    value: Any
    equals: Any = None
    not_equals: Any = None
    contains: Any = None
    one_of: Any = None
    above: Any = None
    at_least: Any = None
    below: Any = None
    at_most: Any = None

    @property
    def summary(self) -> str:
        words = (f"{name.replace('_', ' ')} {it}" for name, it in self.templates.items())
        return one_line(re.sub(r"^value |\{\{|\}\}", "", " ".join(words)), 80)


class ApprovalNode(Node):
    TEXTS, ANSWER = ("title", "body"), "approved"
    GIVES = {"approved": "boolean", "by": "string", "note": "string"}

    title: Text
    body: str = ""


class NotifyNode(Node):
    TEXTS = ("title", "body")

    title: Text
    body: str = ""
    level: Annotated[NotificationLevel, Word] = "info"


class WebhookNode(Node):
    VALUES, GIVES = ("body",), {"status": "integer", "attempts": "integer"}

    url: Annotated[Fixed, AfterValidator(_url)]
    body: Any = {}

    @property
    def summary(self) -> str:
        return urlsplit(self.url).hostname or self.url


KINDS: dict[NodeKind, type[Node]] = {
    "agent": AgentNode,
    "task": TaskNode,
    "notebook": NotebookNode,
    "sql": SqlNode,
    "condition": ConditionNode,
    "approval": ApprovalNode,
    "notify": NotifyNode,
    "webhook": WebhookNode,
}


def agent_of(node: Node) -> str | None:
    return node.agent.strip().lower() if isinstance(node, AgentNode | TaskNode) and node.agent else None


class Output(Slot):
    value: Any


class Heading(Settings):
    """All of a workflow but its nodes' settings."""

    description: str = ""
    input: dict[Name, Typed] = {}
    nodes: dict[str, Any] = {}
    outputs: dict[
        Name, Annotated[Output, BeforeValidator(lambda it: it if isinstance(it, dict) else {"value": it})]
    ] = {}
