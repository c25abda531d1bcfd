"""JSR numbers its versions, and Deno reads its ranges, as npm does."""

from ..versions import VERSIONS

__all__ = ["VERSIONS"]
