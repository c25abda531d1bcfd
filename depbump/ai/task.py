"""One piece of work for an agent: its brief, its tools, and the checks on what it hands in."""

from abc import ABC, abstractmethod
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import FileTools
from depbump.ai.messages import Json

R = TypeVar("R")
Stage = Literal["research", "consolidate", "assess", "recheck", "fix"]
Effort = Literal["low", "medium", "high"]
MOST_CLAIMS = 100


@cache
def prompt(name: str) -> str:
    """Return the text of a file in prompts/, or an empty string if there is none."""
    file = files(__package__) / "prompts" / f"{name}.md"
    return file.read_text("utf-8").strip() if file.is_file() else ""


class Read(Struct):
    """Gives a page of a file from this line on, or lists a folder."""

    source: str
    line: int = 1


class Search(Struct):
    """Finds the lines and paths that hold this plain text, in any case, within a file or a folder."""

    text: str
    within: str = ""


class Task(ABC, Generic[R]):
    """Work whose answer is lists of claims. Code checks each claim before it joins the result."""

    stage: ClassVar[Stage]
    claims: ClassVar[dict[str, type[Struct]]]
    """The lists that `submit` takes."""
    turns: ClassVar[int]
    effort: ClassVar[Effort]
    usual_reads: ClassVar[int] = 0
    """The pages that an estimate of its cost assumes."""

    def __init__(self, name: str, brief: str, result: R, file_tools: FileTools | None = None) -> None:
        self.name, self.brief, self.file_tools = name, brief, file_tools
        self.result = result
        """Grows as claims are accepted."""
        self.system = prompt(self.stage)
        self.server_tools: list[Json] = []
        self.inputs: Any = None
        """Whatever else the result follows from."""
        self.accepted: list[Any] = []
        self.dropped: list[tuple[str, Any]] = []
        """The claims that were rejected and not mended, as they were sent, each with its list's name."""

    @abstractmethod
    def admit(self, claim: Any) -> None:
        """Add a claim to the result, or raise `RejectedClaim`."""

    def is_same(self, name: str, one: Any, other: Any) -> bool:
        """Return whether two claims of this list, as they were sent, are two tries at the same thing."""
        return True

    def finish(self) -> None:
        """Correct the result for the claims that were dropped."""

    def lifetime(self) -> float | None:
        """Return the seconds for which all repos may share the result, or None if it knows of this repo."""
        return None

    @property
    def tools(self) -> list[Json]:
        lists = {name: {"type": "array", "items": _schema(kind)} for name, kind in self.claims.items()}
        answer = {"type": "object", "properties": lists}
        reading = [
            {"name": kind.__name__.lower(), "description": kind.__doc__, "input_schema": _schema(kind)}
            for kind in ((Read, Search) if self.file_tools else ())
        ]
        submit = {"name": "submit", "description": "Hands in your answer.", "input_schema": answer}
        return [submit, *reading, *self.server_tools]

    def use(self, tool: str, arguments: Any) -> str:
        """Return the result of a tool other than `submit`."""
        if self.file_tools and tool == "read":
            return self.file_tools.read(*msgspec.structs.astuple(_typed(arguments, Read)))
        if self.file_tools and tool == "search":
            return self.file_tools.search(*msgspec.structs.astuple(_typed(arguments, Search)))
        raise RejectedClaim(f"There is no tool {tool[:40]}.")

    def check(self, answer: Any) -> list[str]:
        """Accept each claim of an answer that holds, and return the reasons against the others."""
        reasons, earlier, self.dropped = [], self.dropped, []
        for name, items in answer.items() if isinstance(answer, dict) else [("", None)]:
            if name not in self.claims or not isinstance(items, list) or len(items) > MOST_CLAIMS:
                reasons.append(f"Give only {', '.join(self.claims)}: lists of at most {MOST_CLAIMS} objects.")
                self.dropped.append((name, items))
                continue
            for number, item in enumerate(items):
                try:
                    if (claim := _typed(item, self.claims[name])) in self.accepted:
                        continue
                    self.admit(claim)
                    self.accepted.append(claim)
                except RejectedClaim as mistake:
                    reasons.append(f"{name}[{number}]: {mistake}"[:400])
                    self.dropped.append((name, item))
                tries = (one for one in earlier if one[0] == name and self.is_same(name, one[1], item))
                if first_try := next(tries, None):
                    earlier.remove(first_try)
        self.dropped += earlier
        return reasons


def _typed(value: Any, kind: type[Struct]) -> Struct:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RejectedClaim(f"{error}.") from None


@cache
def _schema(kind: type[Struct]) -> Json:
    """Return a bare schema, as it is paid for in every request. The prompts explain the fields."""
    schema = msgspec.json.schema(kind)["$defs"][kind.__name__]
    fields = {
        name: {key: value for key, value in field.items() if key != "default"}
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": fields, "required": schema["required"]}
