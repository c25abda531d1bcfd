"""The package manager's own commands for exact versions, as a person would type them."""

from collections.abc import Iterator

from .targets import Target
from .tools import TOOLS, Tool

_NPM_STYLES = {"": "--save-exact", "~": "--save-prefix=~"}
_SECTIONS = {"devDependencies": "--dev", "optionalDependencies": "--optional"}


def typed(tool: Tool, targets: list[Target], *, has_members: bool) -> Iterator[list[str]]:
    """For targets of one manifest."""
    batches: dict[str, list[str]] = {}
    for target in targets:
        request = f"{target.key}@{target.pinned(target.deciding[0])}"
        batches.setdefault(_options(tool, target, has_members), []).append(request)
    if tool is TOOLS["npm"]:
        # It refuses to move peers one at a time: so all move first, and then the other styles are put back.
        batches[min(batches)] = sorted(request for requests in batches.values() for request in requests)
    for options, requests in sorted(batches.items()):
        yield tool.argv(f"{tool.upgrade} {options}", *requests)


def _options(tool: Tool, target: Target, has_members: bool) -> str:
    if tool is TOOLS["npm"]:
        return _NPM_STYLES.get(str(target.prefix), "")
    if tool is TOOLS["pnpm"]:
        return ""
    return _SECTIONS.get(target.sections[0], "") + (" -W" if has_members and tool is TOOLS["yarn"] else "")
