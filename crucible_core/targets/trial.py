"""Trying a model in a child process first, where an abort or a hang costs nothing.

This guards against damage. It is no sandbox: a file that holds code must never come here.
"""

import contextlib
import hashlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np

from crucible_core.children import NO_CONSOLE, module_command
from crucible_core.data.table import Floats
from crucible_core.errors import BadInput, TargetFailed
from crucible_core.targets.model import Model
from crucible_core.targets.runtimes import damaged, reading
from crucible_core.targets.sandbox.limits import Limits
from crucible_core.targets.setting import Setting

MAX_MEMORY = 8 * 1024**3

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_REFUSED = 2
_survivors: set[bytes] = set()


class Probed(Model, Protocol):
    def probe(self, numbers: Floats) -> Floats:
        """Scores for rows of made-up numbers, with a category of its choice where it needs text."""


Built = TypeVar("Built", bound=Probed)


def after_trial(
    build: Callable[[bytes, str, Setting], Built],
    format: str,
    content: bytes,
    name: str,
    setting: Setting,
) -> Built:
    """`build(content, name, setting)`, once a child has survived it and scored some rows."""
    digest = hashlib.sha256(content).digest()
    if digest not in _survivors:
        _run_child(pickle.dumps((build, format, content, name, setting)), format, name)
        _survivors.add(digest)
    with reading(name, format):
        return build(content, name, setting)


def _run_child(order: bytes, format: str, name: str) -> None:
    seconds = Limits.from_environment().batch_seconds
    try:
        child = subprocess.run(
            module_command(__name__),
            input=order,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            creationflags=NO_CONSOLE,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise BadInput(
            f"{name} gave no score within {seconds} s. If the machine is busy or the model is "
            "large, try again or raise CRUCIBLE_MODEL_SECONDS. If not, the file may be damaged: "
            "copy it again."
        ) from None
    if child.returncode == _REFUSED and child.stdout:
        raise BadInput(child.stdout.decode(errors="replace"))
    if child.returncode:
        raise damaged(name, format, "it crashes the library that reads it")


def serve() -> None:
    """The child. Its order is a pickle that the parent made; its answer is only ever text."""
    answer = os.dup(1)
    os.dup2(2, 1)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # This fails only where the limit is lower already.
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    build, format, content, name, setting = pickle.load(sys.stdin.buffer)
    try:
        with reading(name, format):
            _exercise(build(content, name, setting))
    except BadInput as refusal:
        os.write(answer, str(refusal).encode(errors="replace"))
        os._exit(_REFUSED)
    os._exit(0)


def _exercise(model: Probed) -> None:
    chance, shape = np.random.default_rng(0), (256, len(model.columns))
    spread = np.rint(chance.normal(size=shape) * 10.0 ** chance.integers(0, 6, shape))
    for numbers in (np.ones(shape), spread, np.where(chance.random(shape) < 0.2, np.nan, spread)):
        # A sound model may refuse rows that are made up.
        with contextlib.suppress(TargetFailed):
            model.probe(numbers)


if __name__ == "__main__":
    serve()
