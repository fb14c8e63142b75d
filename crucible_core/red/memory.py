"""The resistance of attempts that a search has made, so that a repeat costs no query."""

from collections.abc import Callable

import numpy as np

from crucible_core.data.folds import canonical
from crucible_core.data.table import Floats, Indices, Keys
from crucible_core.oracles.verifier import HELD, SLIPPED

_PLACES_A_ROW = 512
_MOST_PLACES = 2**21
_ODD = np.uint64(0x9E3779B97F4A7C15)
_NO_WAY = -1


class Memory:
    """A table of fixed size, where a new attempt takes the place of an old one."""

    def __init__(self, rows: int) -> None:
        places = min(_MOST_PLACES, max(1, rows) * _PLACES_A_ROW)
        self._keys = np.zeros(places, dtype=np.uint64)
        self._resistance = np.full(places, np.nan)
        self._ways = np.zeros(places, dtype=np.int8)

    def recall(
        self, rows: Indices, values: Floats, way: int | None, measure: Callable[[Indices], Floats]
    ) -> Floats:
        """`measure` gets the positions of the attempts that are new."""
        way = _NO_WAY if way is None else way
        keys, first, copies = np.unique(_keys(rows, values), return_index=True, return_inverse=True)
        places = (keys % np.uint64(len(self._keys))).astype(np.intp)
        found = self._resistance[places]
        # An evasion is never taken from memory: each has been through the real defence.
        is_known = (self._keys[places] == keys) & (found > SLIPPED)
        is_known &= (found >= HELD) | (self._ways[places] == way)
        if len(new := np.flatnonzero(~is_known)):
            found[new] = measure(first[new])
            kept = new[np.unique(places[new], return_index=True)[1]]
            self._keys[places[kept]], self._resistance[places[kept]] = keys[kept], found[kept]
            self._ways[places[kept]] = way
        return found[copies]


def _keys(rows: Indices, values: Floats) -> Keys:
    keys = (rows.astype(np.uint64) + np.uint64(1)) * _ODD
    for cells in canonical(values).view("<u8").T:
        # Whole numbers differ only in their high bits, which a product alone would not spread.
        keys = (keys ^ cells ^ (cells >> np.uint64(32))) * _ODD
        keys ^= keys >> np.uint64(29)
    return keys
