"""Columns that give the label away, as one recorded after the outcome does."""

from collections.abc import Iterator

import numpy as np

from crucible_core.arena.ranking import auc
from crucible_core.data.layout import Layout
from crucible_core.data.table import Flags, Floats, Indices

_TELLING_AUC = 0.99
_TELLING_SHARE = 0.5
_TELLING_PRECISION = 0.99
_BINS = 32


def leaks(layout: Layout, rows: Floats, positive: Flags) -> Iterator[tuple[str, str]]:
    """Each suspect's name, and what it does. `rows` come in hash order."""
    for position in layout.features:
        cells = rows[:, position]
        values, places = np.unique(np.nan_to_num(cells, nan=np.inf), return_inverse=True)
        if len(values) < 2:
            continue
        name = layout.keys[position]
        area = _auc_alone(places, np.isnan(cells), layout.is_text(position), positive)
        if round(area, 6) >= _TELLING_AUC:
            yield name, f"alone has an AUC of {area:.3f}"
        elif (share := _share_given_away(places, positive)) >= _TELLING_SHARE:
            yield name, f"picks out {share:.0%} of the positives and almost no negatives"


def _auc_alone(places: Indices, missing: Flags, is_text: bool, positive: Flags) -> float:
    if is_text:
        return auc(_held_out_rates(places, positive), positive)
    # A cut inside a bin blurs, so the plain order is tried too, with gaps at either end.
    orders = (places, np.where(missing, -1, places)) if missing.any() else (places,)
    areas = [auc(order.astype(np.float64), positive) for order in orders]
    bins = places * _BINS // (places.max() + 1)
    binned = auc(_held_out_rates(np.where(missing, _BINS, bins), positive), positive)
    return max(binned, max(areas), 1 - min(areas))


def _held_out_rates(bins: Indices, positive: Flags) -> Floats:
    """Each row's rate of positives in the other half's rows of its bin, so an id tells nothing."""
    rates = np.empty(len(bins))
    size, overall = bins.max() + 1, positive.sum() / len(positive)
    even, odd = slice(0, None, 2), slice(1, None, 2)
    for seen, unseen in ((even, odd), (odd, even)):
        bad = np.bincount(bins[seen][positive[seen]], minlength=size)
        every = np.bincount(bins[seen], minlength=size)
        rates[unseen] = ((bad + overall) / (every + 1))[bins[unseen]]
    return rates


def _share_given_away(places: Indices, positive: Flags) -> float:
    """The most positives that holding one value, or any but that one, marks nearly without fail.

    A chargeback's date is filled in for only some frauds, but for no honest payment.
    """
    every = np.bincount(places)
    bad = np.bincount(places[positive], minlength=len(every))
    marked = np.concatenate([every, every.sum() - every])
    marked_bad = np.concatenate([bad, bad.sum() - bad])
    spares_negatives = 100 * (marked - marked_bad) <= (~positive).sum()
    sure = (marked_bad >= _TELLING_PRECISION * marked) & spares_negatives
    return int(marked_bad[sure].max(initial=0)) / int(bad.sum())
