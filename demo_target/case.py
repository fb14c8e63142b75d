"""Writes the three files that any review starts from."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path


@dataclass(frozen=True)
class CaseFiles:
    spec: Path
    model: Path
    data: Path


def write_case(folder: Path, weakness: float = 1.0) -> CaseFiles:
    """Write the synthetic case, with the same bytes on every call.

    `weakness` runs from 0, a sound model, to 1, a model that leans on what a fraudster can change.
    It alters only how the model is trained: the table and the spec stay the same.
    """
    if not 0 <= weakness <= 1:
        raise ValueError(f"weakness must be from 0 to 1, not {weakness}")
    # Late, as pandas and LightGBM take seconds to load.
    from demo_target.payments import audit_table
    from demo_target.training import train_model

    case = CaseFiles(folder / "spec.yaml", folder / "model.txt", folder / "synthetic-payments.csv")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in (
        (case.spec, files("demo_target").joinpath("spec.yaml").read_text(encoding="utf-8")),
        (case.model, train_model(weakness)),
        (case.data, audit_table().to_csv(index=False, lineterminator="\n")),
    ):
        path.write_text(text, encoding="utf-8", newline="\n")
    return case
