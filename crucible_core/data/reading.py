"""A table file's bytes in, a `Table` or one message out."""

import io
from collections.abc import Collection

import pandas as pd

from crucible_core.data.table import Column, Table, text_code
from crucible_core.spec.names import column_key


def read_table(content: bytes, name: str, text_columns: Collection[str] = ()) -> Table:
    frame = pd.read_csv(io.BytesIO(content), float_precision="round_trip")
    forced = {column_key(each) for each in text_columns}
    columns = []
    for title in frame.columns:
        cells = frame[title]
        if cells.dtype.kind in "biuf" and column_key(title) not in forced:
            columns.append(Column(title, cells.to_numpy(float) + 0.0))
        else:
            codes = {each: text_code(str(each)) for each in cells.dropna().unique()}
            texts = {code: str(each) for each, code in codes.items()}
            columns.append(Column(title, cells.map(codes).to_numpy(float), texts, "it holds text"))
    return Table(name, tuple(columns))
