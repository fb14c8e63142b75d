"""Python's own settings, for a window that shares its process with a review."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

SWITCH_SECONDS = 0.0005
COLLECTION_THRESHOLDS = (20_000, 50, 100)
MANY_OBJECTS = 100_000


def keep_responsive() -> None:
    # One repaint enters Python hundreds of times, and each time waits this long for its turn.
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection stops every thread, and by default a long run's events cause a dozen.
    gc.set_threshold(*COLLECTION_THRESHOLDS)


@contextmanager
def uncollected() -> Iterator[None]:
    """For reading a whole run: all that it makes is kept, so a search for garbage is wasted."""
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > MANY_OBJECTS:
            # Together these move everything to the oldest generation, without looking at it.
            gc.freeze()
            gc.unfreeze()
        gc.enable()


def free_earlier_reviews() -> None:
    """Full collections are now rare, and a finished review's tables may be waiting for one."""
    gc.collect()
