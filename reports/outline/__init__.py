"""What the reports say, apart from how each format writes it.

`merging` merges a plan's upgrades into rows, `overview` sorts those into `takes`, `tasks` and `waits`, and
`details` tells one in full. Their sentences may hold `code` between backticks.
"""

from .details import explain
from .grouping import grouped, unique
from .merging import rows, tally

__all__ = ["explain", "grouped", "rows", "tally", "unique"]
