"""One piece of work for an agent, and the door at which its claims are checked."""

from abc import ABC, abstractmethod
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from depbump.ai.client import Json
from depbump.ai.file_tools import FileTools, RejectedClaim

R = TypeVar("R")
Stage = Literal["research", "consolidate", "assess", "fix"]
MOST_CLAIMS = 100


@cache
def prompt(name: str) -> str:
    """Empty if there is no such file."""
    file = files(__package__) / f"{name}.md"
    return file.read_text("utf-8").strip() if file.is_file() else ""


class Read(Struct):
    """One page of a file, from this line. A folder gives its listing."""

    source: str
    line: int = 1


class Search(Struct):
    """The lines and paths that hold this plain text, in any case, within a file or a folder."""

    text: str
    within: str = ""


class Task(ABC, Generic[R]):
    stage: ClassVar[Stage]
    claims: ClassVar[dict[str, type[Struct]]]
    """The lists that `submit` takes."""
    turns: ClassVar[int]

    def __init__(self, name: str, brief: str, result: R, desk: FileTools | None = None) -> None:
        self.name, self.brief, self.desk = name, brief, desk
        self.result = result
        """Grows as claims are accepted."""
        self.system = prompt(self.stage)
        self.server_tools: list[Json] = []
        self.inputs: Any = None
        """Whatever else the result follows from."""
        self.accepted: list[Any] = []
        self.dropped = 0

    @abstractmethod
    def admit(self, claim: Any) -> None:
        """Adds a claim to the result, or raises `Mistake`."""

    def finish(self) -> None:
        """The last word on the result, once `dropped` is known."""

    def lifetime(self) -> float | None:
        """For a result that knows nothing of the repo: the seconds for which all repos may share it."""
        return None

    @property
    def tools(self) -> list[Json]:
        lists = {name: {"type": "array", "items": _schema(kind)} for name, kind in self.claims.items()}
        answer = {"type": "object", "properties": lists}
        reading = [
            {"name": kind.__name__.lower(), "description": kind.__doc__, "input_schema": _schema(kind)}
            for kind in ((Read, Search) if self.desk else ())
        ]
        submit = {"name": "submit", "description": "Hands in your answer.", "input_schema": answer}
        return [submit, *reading, *self.server_tools]

    def use(self, tool: str, arguments: Any) -> str:
        if self.desk and tool == "read":
            return self.desk.read(*msgspec.structs.astuple(_typed(arguments, Read)))
        if self.desk and tool == "search":
            return self.desk.search(*msgspec.structs.astuple(_typed(arguments, Search)))
        raise RejectedClaim(f"There is no tool {tool[:40]}.")

    def check(self, answer: Any) -> list[str]:
        """Accepts each claim that holds, and gives the reasons against the others."""
        reasons = []
        for name, items in answer.items() if isinstance(answer, dict) else [("", None)]:
            if name not in self.claims or not isinstance(items, list) or len(items) > MOST_CLAIMS:
                reasons.append(f"Give only {', '.join(self.claims)}: lists of at most {MOST_CLAIMS} objects.")
                continue
            for number, item in enumerate(items):
                try:
                    if (claim := _typed(item, self.claims[name])) not in self.accepted:
                        self.admit(claim)
                        self.accepted.append(claim)
                except RejectedClaim as mistake:
                    reasons.append(f"{name}[{number}]: {mistake}"[:300])
        return reasons


def _typed(value: Any, kind: type[Struct]) -> Struct:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RejectedClaim(f"{error}.") from None


@cache
def _schema(kind: type[Struct]) -> Json:
    """Bare, as it is paid for in every request. The prompts explain the fields."""
    schema = msgspec.json.schema(kind)["$defs"][kind.__name__]
    fields = {
        name: {key: value for key, value in field.items() if key != "default"}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": fields, "required": schema["required"]}
