"""What an action or a reusable workflow takes and gives, as its own file declares."""

from typing import Any, NamedTuple

from depbump.system.files import decode

from ..common import located_yaml
from ..common.positions import Lines
from ..common.shapes import string, table


class Parameter(NamedTuple):
    """An input, a secret or an output."""

    name: str
    line: int
    is_required: bool
    default: str | None
    deprecation: str


class Interface(NamedTuple):
    """The parameters go by their names in lower case, as GitHub ignores the case."""

    path: str
    inputs: dict[str, Parameter]
    secrets: dict[str, Parameter]
    outputs: dict[str, Parameter]
    runtime: str
    """`node24`, `docker` or `composite`; "" for a workflow."""
    runtime_line: int


def parse(path: str, content: bytes, *, is_workflow: bool) -> Interface | None:
    """Return a file's interface, or None for a workflow that cannot be called."""
    lines = Lines(decode(content))
    data: Any = located_yaml.parse(lines.text)
    if is_workflow and "workflow_call" not in (data.get("on") or ""):
        return None
    declared = table(data, "on", "workflow_call") if is_workflow else data

    def parameters(section: str) -> dict[str, Parameter]:
        found: dict[Any, Any] = table(declared, section)
        return {name.lower(): _parameter(name, table(facts), lines) for name, facts in found.items()}

    using = table(data, "runs").get("using")
    line = lines.line(getattr(using, "offset", 0))
    inputs, secrets, outputs = map(parameters, ("inputs", "secrets", "outputs"))
    return Interface(path, inputs, secrets, outputs, string(using).lower(), line)


def _parameter(name: located_yaml.Text, facts: dict[str, Any], lines: Lines) -> Parameter:
    default = facts.get("default")
    return Parameter(
        name=str(name),
        line=lines.line(name.offset),
        is_required=string(facts.get("required")).lower() == "true",
        default=None if default is None else " ".join(string(default).split()),
        deprecation=" ".join(string(facts.get("deprecationMessage")).split()),
    )
