"""Python's own settings, for a window that shares its process with a review."""

import gc
import sys

SWITCH_SECONDS = 0.0005
COLLECTION_THRESHOLDS = (20_000, 50, 100)


def keep_responsive() -> None:
    # One repaint enters Python hundreds of times, and each time waits this long for its turn.
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection stops every thread, and by default a long run's events cause a dozen.
    gc.set_threshold(*COLLECTION_THRESHOLDS)


def free_earlier_reviews() -> None:
    """Full collections are now rare, and a finished review's tables may be waiting for one."""
    gc.collect()
