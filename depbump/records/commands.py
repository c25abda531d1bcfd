"""Builds the depbump command lines that plans and messages offer. No other module writes one."""

import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import asdict

from depbump.records.plan import Plan
from depbump.records.project import INDIRECT


class Commands(NamedTuple):
    """Command lines for one repo. With no arguments, they are for someone at the repo's root."""

    path: str | None = None
    out: str | None = None
    choice: tuple[str, ...] = ()
    """The options that make a new plan hold the same upgrades as the one that is being read."""

    def repeating(self, plan: Plan) -> "Commands":
        """Return a builder whose `plan` and `upgrade` have the options that this plan was given."""
        words: list[str] = []
        for name, value in asdict(plan.options).items() if plan.options else ():
            if name in plan.overridden:
                flag = f"--{name.replace('_', '-')}"
                if isinstance(value, bool):
                    words += [flag] if value else []
                    continue
                for one in value if isinstance(value, list) else [value]:
                    words += flag, one if isinstance(one, str) else f"{one:g}"
        return self._replace(choice=tuple(words))

    def take_safe(self) -> str:
        """Return the command that a plan offers for taking its safe upgrades."""
        return self.upgrade()

    def plan(self) -> str:
        return self._line("plan", options=self.choice)

    def upgrade(self) -> str:
        return self._line("upgrade", options=self.choice)

    def refresh(self) -> str:
        """Return the command that takes the indirect packages alone."""
        only = [] if "--only" in self.choice else _only([f"{INDIRECT}*"])
        return self._line("upgrade", options=[*self.choice, *only])

    def apply(self, *only: str, fix: bool = False, ai: bool = False) -> str:
        switches = [flag for flag, is_on in (("--fix", fix), ("--ai", ai)) if is_on]
        return self._line("apply", options=[*switches, *_only(only)])

    def verify(self, *only: str) -> str:
        return self._line("verify", options=_only(only))

    def clean(self, what: str) -> str:
        return self._line("clean", options=["--fix", what])

    def explain(self, name: str) -> str:
        return self._line("explain", [name])

    def accept(self, name: str, *findings: str) -> str:
        return self._line("accept", [name, ",".join(findings)])

    def _line(self, command: str, operands: Sequence[str] = (), options: Sequence[str] = ()) -> str:
        path = [_as_operand(self.path)] if self.path else []
        out = ["--out", _as_operand(self.out)] if self.out else []
        return shlex.join(["depbump", command, *operands, *path, *out, *options])


def _only(requests: Iterable[str]) -> list[str]:
    return [word for request in dict.fromkeys(requests) for word in ("--only", request)]


def _as_operand(path: str) -> str:
    """Keep a path that starts with a dash from being read as an option."""
    return f"./{path}" if path.startswith("-") else path
