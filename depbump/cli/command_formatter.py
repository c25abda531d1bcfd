"""Makes printed commands work where the user stands. The plan's own are written for the repo's root."""

import os
import re
import shlex

from msgspec.structs import replace

from depbump.records.plan import Plan, Step, Upgrade

_OWN = re.compile(r"(?:^|(?<=`))depbump (?:apply|verify)\b")


class CommandFormatter:
    def __init__(self, path: str, out: str | None) -> None:
        self.path = None if os.path.samefile(path, ".") else _as_word(path)
        self.words = [self.path] if self.path else []
        self.words += ["--out", _as_word(out)] if out else []

    def plan(self, plan: Plan) -> Plan:
        if not self.words:
            return plan
        upgrades = list(map(self._upgrade, plan.upgrades))
        return replace(plan, steps=list(map(self._step, plan.steps)), upgrades=upgrades)

    def command(self, line: str) -> str:
        if line.startswith("depbump "):
            return self._prose(line)
        if self.path and line.startswith("(cd "):
            return f"(cd {self.path}/{line.removeprefix('(cd ').removeprefix('./')}"
        return f"(cd {self.path} && {line})" if self.path else line

    def _prose(self, text: str) -> str:
        return _OWN.sub(lambda found: " ".join([found[0], *self.words]), text)

    def _step(self, step: Step) -> Step:
        commands, decisions = map(self.command, step.commands), map(self._prose, step.decisions)
        return replace(step, commands=list(commands), decisions=list(decisions))

    def _upgrade(self, upgrade: Upgrade) -> Upgrade:
        findings = [replace(one, fix=self._prose(one.fix)) for one in upgrade.findings]
        return replace(upgrade, findings=findings, notices=list(map(self._prose, upgrade.notices)))


def _as_word(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)
