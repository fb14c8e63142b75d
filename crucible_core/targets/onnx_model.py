"""An ONNX model in one file, scored by ONNX Runtime."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from crucible_core.data.table import Floats
from crucible_core.errors import TargetFailed
from crucible_core.spec.names import column_key
from crucible_core.targets.classes import not_binary, positive_class
from crucible_core.targets.onnx_graph import Graph
from crucible_core.targets.onnx_inputs import feeds_of
from crucible_core.targets.runtimes import runtime, scoring
from crucible_core.targets.setting import Setting
from crucible_core.targets.tracing import traced_points
from crucible_core.targets.trial import after_trial

# ONNX has no magic number. It opens with its version, then the tag of another known field.
_OPENING = re.compile(rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")
_ROUNDING = 1e-4
_FATAL_ONLY = 4


class OnnxModel:
    format = "ONNX"
    isolation = None
    libraries: tuple[str, ...] = ("onnxruntime",)

    @staticmethod
    def recognises(content: bytes) -> bool:
        return bool(_OPENING.match(content))

    @classmethod
    def load(cls, content: bytes, name: str, setting: Setting) -> Self:
        runtime("onnxruntime", "onnx", name)
        runtime("onnx", "onnx", name)
        return after_trial(cls, cls.format, content, name, setting)

    def __init__(self, content: bytes, name: str, setting: Setting) -> None:
        self._runtime = runtime("onnxruntime", "onnx", name)
        self._graph = graph = Graph(content, name)
        if (classes := graph.classes) is None:
            graph.require_probabilities()
        self._positive = positive_class(classes, setting.positive, name)
        self._session = self._session_for(graph.scores_tensor())
        shape = self._session.get_outputs()[0].shape
        if len(shape) == 2 and isinstance(shape[1], int) and shape[1] > 2:
            raise not_binary(name, f"a multi-class model ({shape[1]:,} classes)")
        inputs = self._session.get_inputs()
        self._takes_one_row = any(each.shape[:1] == [1] for each in inputs)
        self._feeds, names = feeds_of(inputs, setting, name)
        self._missing = graph.missing_text
        self.family = graph.family
        self.columns = names.columns
        self.text_columns = frozenset(
            column for feed in self._feeds if feed.is_text for column in self.columns[feed.columns]
        )
        self.notes = names.notes + self._positive.notes
        if self.text_columns:
            self.notes += (
                f"ONNX has no missing text: an empty cell goes in as '{self._missing}'.",
            )

    def score(self, rows: Floats, texts: Mapping[float, str]) -> Floats:
        if not len(rows):
            return np.empty(0)
        with scoring():
            answer = self._run(self._session, rows, texts)
        if answer.shape[1] == 1:
            answer = np.hstack([1 - answer, answer])
        is_sound = (np.abs(answer.sum(axis=1) - 1) < _ROUNDING) & (answer.min(axis=1) > -_ROUNDING)
        if answer.shape[1] != 2 or not is_sound.all():
            raise TargetFailed("The target's output is not the probabilities of two classes.")
        # A sum of 32-bit leaves can pass 1 by a little.
        return answer[:, self._positive.place].clip(0, 1)

    def probe(self, numbers: Floats) -> Floats:
        return self.score(self._acceptable(numbers), {})

    def split_points(self, column: str) -> Floats:
        keys = [column_key(each) for each in self.columns]
        if self._trees is None or column_key(column) not in keys:
            return np.empty(0)
        session, thresholds = self._trees
        return traced_points(
            lambda numbers: self._run(session, numbers, {}),
            thresholds,
            keys.index(column_key(column)),
            len(keys),
        )

    @cached_property
    def _trees(self) -> tuple[Any, dict[int, list[float]]] | None:
        with scoring():
            found = self._graph.thresholds()
            return None if found is None else (self._session_for(found[0]), found[1])

    def _acceptable(self, numbers: Floats) -> Floats:
        rows = numbers.copy()
        for feed in self._feeds:
            if feed.type.kind in "ib":
                rows[:, feed.columns] = np.nan_to_num(rows[:, feed.columns]).astype(feed.type)
        return rows

    def _run(self, session: Any, rows: Floats, texts: Mapping[float, str]) -> Floats:
        if self._takes_one_row and len(rows) > 1:
            return np.vstack([self._run(session, row[np.newaxis], texts) for row in rows])
        tensors = {feed.name: feed.tensor(rows, texts, self._missing) for feed in self._feeds}
        return session.run(None, tensors)[0].astype(np.float64).reshape(len(rows), -1)

    def _session_for(self, tensor: str) -> Any:
        self._runtime.disable_telemetry_events()
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        # A fallback would announce itself on stdout.
        return self._runtime.InferenceSession(
            self._graph.giving(tensor), options, ["CPUExecutionProvider"], enable_fallback=0
        )
