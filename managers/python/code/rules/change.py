"""What a rule finds, before it is tied to lines."""

from msgspec.structs import replace

from ....analysis import observations


class Change(observations.Change, kw_only=True):
    name: str
    """The qualified name that changed."""
    error: str = ""
    """The exception that it causes, which a guard may catch."""
    about: object = None
    """The call that no longer fits, or what lost the name. A fix is worked out from it."""


def unproven(change: Change) -> Change:
    return replace(change, certainty="likely") if change.certainty == "proven" else change
