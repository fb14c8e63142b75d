"""A model and a table, read and checked against a spec."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from crucible_core.arena.source import Source
from crucible_core.data.case import Case, bind
from crucible_core.data.layout import Layout
from crucible_core.data.reading import read_table
from crucible_core.data.table import Floats, Table
from crucible_core.spec.schema import Spec
from crucible_core.targets.loading import load_model
from crucible_core.targets.model import Model
from crucible_core.targets.target import Target, check_inputs

SAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Inputs:
    case: Case
    model: Model
    model_sha256: str

    @cached_property
    def sample_scores(self) -> Floats:
        """On the rows that hash lowest. They tell one target from another."""
        return self.new_target().scores(self.case.rows[self.case.distinct[:SAMPLE_ROWS]])

    @property
    def description(self) -> dict[str, object]:
        """What a run's opening event says of them."""
        return {
            "model": self.model_sha256,
            "model_format": self.model.format,
            "table": self.case.digest,
            "rows": len(self.case.rows),
            "scores": sha256(np.rint(self.sample_scores * 1e6).astype("<i4").data).hexdigest(),
        }

    def new_target(self) -> Target:
        """With no queries counted yet."""
        return Target(self.model, self.case.layout, self.case.spec.threshold)


def load_inputs(spec: Spec, model_file: Source, table_file: Source) -> Inputs:
    model = load_model(model_file.content, model_file.name)
    table = read_table(table_file.content, table_file.name)
    seen = _as_model_reads_it(table, table_file, model)
    check_inputs(model, model_file.name, Layout.of(spec, seen), seen)
    return Inputs(bind(spec, table, seen), model, model_file.sha256)


def _as_model_reads_it(table: Table, table_file: Source, model: Model) -> Table:
    """Categories such as "01" or "yes" read as numbers until a model says that they are text."""
    columns = (table.column(name, "the model") for name in model.text_columns if name in table)
    if all(column.texts and not column.problem for column in columns):
        return table
    return read_table(table_file.content, table_file.name, model.text_columns)
