"""What a loader is told besides the file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from crucible_core.data.table import ColumnKind
from crucible_core.spec.schema import Value


@dataclass(frozen=True)
class Setting:
    columns: Mapping[str, ColumnKind] = field(default_factory=dict)
    """The table's columns that a model may see, in the file's order and spelling."""
    positive: Value = 1.0
    """The label that means "bad", for a model that names its classes."""
    allow_code: bool = False
    """The reviewer's consent to run what the file holds. Verify never gives it."""
