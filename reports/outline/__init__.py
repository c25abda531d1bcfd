"""What the reports say, apart from how each format writes it.

`merging` merges a plan's upgrades, `overview` sorts them under the reader's questions, and `details` tells
one upgrade in full. Their sentences may hold `code` between backticks.
"""

from .details import explain
from .grouping import grouped, unique
from .merging import rows, tally

__all__ = ["explain", "grouped", "rows", "tally", "unique"]
