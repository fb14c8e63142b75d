"""What an oracle is."""

from typing import Protocol

from crucible_core.data.table import Floats
from crucible_core.events.values import OracleName


class Oracle(Protocol):
    """It sees rows that the target passed, and never a label, an original row or a tactic."""

    @property
    def name(self) -> OracleName: ...

    @property
    def floor(self) -> float:
        """The lowest threshold at which a FAIL still means what the oracle says it does."""

    def doubts(self, rows: Floats) -> Floats:
        """From 0 to 1, each row's depending on that row alone."""

    def observe(self, row: Floats, threshold: float) -> str:
        """What it saw in one row. It names columns and scores, never the row's values."""
