"""A model and a table, read and checked against a spec."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from crucible_core.arena.source import Source
from crucible_core.data.case import Case, bind
from crucible_core.data.layout import Layout
from crucible_core.data.reading import read_table
from crucible_core.data.table import Floats, Table
from crucible_core.errors import BadInput
from crucible_core.events.run import InheritedPatch
from crucible_core.events.values import Recipe
from crucible_core.oracles.building import Workshop
from crucible_core.oracles.verifier import Verifier
from crucible_core.spec.names import column_key
from crucible_core.spec.schema import Spec
from crucible_core.targets.loading import load_model
from crucible_core.targets.model import Model
from crucible_core.targets.setting import Setting
from crucible_core.targets.target import Target, check_inputs

SAMPLE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Inputs:
    case: Case
    model: Model
    model_sha256: str
    recipe: Recipe = field(default_factory=Recipe)
    teacher: Case | None = None
    """The rows that a patch learned from."""

    @cached_property
    def sample_scores(self) -> Floats:
        """On the rows that hash lowest. They tell one target from another."""
        return self.new_target().scores(self.case.rows[self.case.distinct[:SAMPLE_ROWS]])

    @cached_property
    def scores_sha256(self) -> str:
        return sha256(np.rint(self.sample_scores * 1e6).astype("<i4").data).hexdigest()

    @property
    def description(self) -> dict[str, object]:
        """What a run's opening event says of them."""
        return {
            "model": self.model_sha256,
            "model_format": self.model.format,
            "table": self.case.digest,
            "rows": len(self.case.rows),
            "scores": self.scores_sha256,
        }

    def new_target(self) -> Target:
        """With no queries counted yet."""
        return Target(self.model, self.case.layout, self.case.spec.threshold)

    def verifier(self, target: Target) -> Verifier:
        return Workshop(self.teacher or self.case, target).build(self.recipe)

    def with_patch(self, patch: InheritedPatch, table_file: Source) -> "Inputs":
        """`table_file` is the one that the patch learned from."""
        teacher = _read_case(patch.spec, self.model, "under review", table_file)
        if teacher.digest != patch.table:
            raise BadInput(f"{table_file.name} is not the table that the patch learned from.")
        _require_same_deal(self.case, teacher, patch)
        self.case.layout.texts.update(teacher.layout.texts)
        return replace(self, recipe=patch.recipe, teacher=teacher)


def load_inputs(spec: Spec, model_file: Source, table_file: Source) -> Inputs:
    model = load_model(model_file.content, model_file.name, Setting())
    return Inputs(_read_case(spec, model, model_file.name, table_file), model, model_file.sha256)


def _read_case(spec: Spec, model: Model, model_name: str, table_file: Source) -> Case:
    table = read_table(table_file.content, table_file.name)
    seen = _as_model_reads_it(table, table_file, model)
    check_inputs(model, model_name, Layout.of(spec, seen), seen)
    return bind(spec, table, seen)


def _as_model_reads_it(table: Table, table_file: Source, model: Model) -> Table:
    """Categories such as "01" or "yes" read as numbers until a model says that they are text."""
    columns = (table.column(name, "the model") for name in model.text_columns if name in table)
    if all(column.texts and not column.problem for column in columns):
        return table
    return read_table(table_file.content, table_file.name, model.text_columns)


def _require_same_deal(case: Case, teacher: Case, patch: InheritedPatch) -> None:
    def columns(each: Case) -> set[tuple[str, bool]]:
        return {(key, each.layout.is_text(at)) for at, key in enumerate(each.layout.keys)}

    if others := sorted({key for key, _ in columns(case) ^ columns(teacher)}):
        difference = f"these differ: {', '.join(others[:10])}"
    elif column_key(case.spec.group or "") != column_key(teacher.spec.group or ""):
        difference = f"its group was {teacher.spec.group or 'not set'}"
    else:
        return
    raise BadInput(
        f"This target's halt was lifted by patch {patch.verifier}, which holds only with the "
        f"columns and group that it was made under; {difference}. Others would deal its training "
        "rows into the gate. Bring the same columns, and list any new ones under ignore."
    )
