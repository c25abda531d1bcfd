"""Moved to `common`."""

from ..common.paths import upwards
from ..common.shapes import strings, table, yaml

__all__ = ["strings", "table", "upwards", "yaml"]
