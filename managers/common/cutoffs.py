"""Reads the settings with which package managers refuse new releases: a date, or an age."""

import re
import time
from datetime import date, datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

from depbump.records.registry import Cutoff

MINUTE, HOUR, DAY = 60, 3600, 86400
_UNITS = {"ms": 0.001, "mil": 0.001, "mo": 30 * DAY, "y": 365 * DAY}
_UNITS |= {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_AMOUNT = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,6}})?) *({'|'.join(_UNITS)})")
_CLOCK = re.compile(r"(\d{1,12}):(\d\d):(\d\d)")


def cutoff(value: Any, setting: str, unit: float = DAY) -> Cutoff | None:
    """Return the limit that a setting's value states, or None if it states none.

    The value is a time, a date, a duration such as `7 days` or `P7D`, or a number of `unit` seconds.
    A month has 30 days, and a year 365.
    """
    text = str(value).strip().lower()
    if re.fullmatch(r"\d{1,12}(\.\d{1,6})?", text):
        age = float(text) * unit
    elif re.match(r"\d{4}-\d\d-\d\d", text):
        return _at(text.upper(), setting)
    else:
        text = re.sub(r"^[+-]?p[^t]*", lambda days: days[0].replace("m", "mo"), text)  # ISO 8601, before `T`
        amounts = _AMOUNT.findall(_CLOCK.sub(r"\1h\2m\3s", text))
        age = sum(float(amount) * _UNITS[name] for amount, name in amounts)
    return Cutoff(time.time() - age, setting) if age else None


def _at(text: str, setting: str) -> Cutoff | None:
    try:
        return Cutoff(datetime.fromisoformat(text).timestamp(), setting)
    except (ValueError, OverflowError, OSError):
        return None


def through_the_day(value: Any) -> Any:
    """Return the end of a bare date, which uv counts in. Any other value stays as it is."""
    try:
        return date.fromisoformat(str(value)) + timedelta(days=1)
    except (ValueError, OverflowError):
        return value


def is_exempt(name: str, patterns: Any) -> bool:
    """Return whether a list of names and globs, or such a list joined by commas, holds a package."""
    listed = patterns if isinstance(patterns, list) else str(patterns or "").split(",")
    return any(fnmatchcase(name, str(pattern).strip()) for pattern in listed)
