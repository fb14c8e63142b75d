"""What Crucible and its Python worker say to each other, besides rows and scores."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from crucible_core.data.table import ColumnKind
from crucible_core.spec.names import printable
from crucible_core.spec.schema import Value
from crucible_core.targets.model import Family

TASK_FILE = "task.json"
MODEL_FOLDER = "model"

Name = Annotated[str, Field(max_length=1000)]
Sentence = Annotated[Name, AfterValidator(printable)]


class Task(BaseModel):
    name: str
    columns: dict[str, ColumnKind]
    positive: Value


class Loaded(BaseModel):
    family: Family
    columns: Annotated[tuple[Name, ...], Field(min_length=1, max_length=100_000)]
    text_columns: frozenset[Name]
    notes: Annotated[tuple[Sentence, ...], Field(max_length=20)]


class Refused(BaseModel):
    refusal: Sentence
