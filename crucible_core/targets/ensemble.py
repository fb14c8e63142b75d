"""A tree ensemble, in terms that are the same for every library.

A library's `<` or `≤`, its 32-bit floats and its ways with zero and categories are all spent on
placing the cuts. One rule remains: a 64-bit cell is on a cut's left if it is at or under it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from crucible_core.data.table import Flags, Floats, Indices
from crucible_core.targets.category_codes import CategoryCodes
from crucible_core.targets.link import Link

LEAF = -1
MAX_TREES = 100_000


@dataclass(frozen=True, eq=False)
class Tree:
    """One entry a node. The root is first, and a child comes after its parent."""

    inputs: Indices
    """Among the model's columns; LEAF at a leaf."""
    left: Indices
    right: Indices
    cuts: Floats
    missing_left: Flags
    values: Floats
    """Of leaves. More is nearer to being flagged."""
    stripes: Mapping[int, Floats] = field(default_factory=dict)
    """Splits that have several cuts, in rising order. Cells go left, right, left and so on."""


class Ensemble:
    """All the trees' nodes, numbered as one."""

    def __init__(
        self, trees: Sequence[Tree], link: Link, codes: Mapping[int, CategoryCodes]
    ) -> None:
        """The splits on an input with `codes` cut its codes, not its cells."""
        self.link, self.codes = link, codes
        sizes = [len(tree.inputs) for tree in trees]
        self.roots: Indices = np.cumsum([0, *sizes[:-1]])
        self.trees: Indices = np.repeat(np.arange(len(trees)), sizes)
        self.inputs: Indices = np.concatenate([tree.inputs for tree in trees]).astype(np.intp)
        self.left: Indices = np.concatenate([tree.left for tree in trees]) + self.roots[self.trees]
        self.right: Indices = np.concatenate([tree.right for tree in trees])
        self.right = self.right + self.roots[self.trees]
        self.cuts: Floats = np.concatenate([tree.cuts for tree in trees])
        self.missing_left: Flags = np.concatenate([tree.missing_left for tree in trees])
        self.values: Floats = np.concatenate([tree.values for tree in trees])
        self._stripes = {
            int(root) + node: cuts
            for root, tree in zip(self.roots, trees, strict=True)
            for node, cuts in tree.stripes.items()
        }
        self._is_striped = np.isin(np.arange(len(self.inputs)), list(self._stripes))
        self.is_plain: Flags = ~self._is_striped & ~np.isin(self.inputs, list(codes))
        """Whether a split is one cut through the table's own cells."""

    def levels(self) -> Iterable[Indices]:
        """The splits at each depth."""
        nodes = self.roots
        while len(nodes := nodes[self.inputs[nodes] != LEAF]):
            yield nodes
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])

    def coded(self, at: int, cells: Floats, texts: Mapping[float, str]) -> Floats:
        return self.codes[at].of(cells, texts) if at in self.codes else cells

    def goes_left(self, nodes: Indices, coded: Floats) -> Flags:
        left = coded <= self.cuts[nodes]
        if self._stripes:
            cuts, keys = self._stripe_keys
            striped = np.flatnonzero(self._is_striped[nodes])
            first = nodes[striped] * len(cuts)
            beyond = first + np.searchsorted(cuts, coded[striped])
            left[striped] = (np.searchsorted(keys, beyond) - np.searchsorted(keys, first)) % 2 == 0
        return np.where(np.isnan(coded), self.missing_left[nodes], left)

    @cached_property
    def gaps_left(self) -> Flags:
        """The way of a table's missing cell at each split. It may have a code, unlike a category
        that the model never saw."""
        coded = np.full(len(self.inputs), np.nan)
        for at, codes in self.codes.items():
            coded[self.inputs == at] = codes.gap
        return self.goes_left(np.arange(len(coded)), coded)

    def edges(self, at: int) -> Floats:
        """Cuts through a column of numbers, between which no split but a plain one tells cells
        apart."""
        if at in self.codes:
            known = self.codes[at].numbers
            return np.unique([*known, *np.nextafter(known, -np.inf)])
        cuts = (cuts for node, cuts in self._stripes.items() if self.inputs[node] == at)
        return np.unique(np.concatenate([np.empty(0), *cuts]))

    def sums(self, coded_rows: Floats) -> Floats:
        """The sum of the leaves that each row falls in."""
        rows = np.repeat(np.arange(len(coded_rows)), len(self.roots))
        nodes = np.tile(self.roots, len(coded_rows))
        falling = np.arange(len(nodes))
        while len(falling := falling[self.inputs[nodes[falling]] != LEAF]):
            at = nodes[falling]
            left = self.goes_left(at, coded_rows[rows[falling], self.inputs[at]])
            nodes[falling] = np.where(left, self.left[at], self.right[at])
        return np.bincount(rows, self.values[nodes], len(coded_rows)).astype(np.float64)

    @cached_property
    def margin(self) -> float:
        """More than any order of adding can change a sum by, here or in the library."""
        sizes = np.where(self.inputs == LEAF, np.abs(self.values), 0)
        largest = float(np.maximum.reduceat(sizes, self.roots).cumsum()[-1])
        return self.link.margin(largest, len(self.roots))

    @cached_property
    def _stripe_keys(self) -> tuple[Floats, Indices]:
        """All stripes' cuts, and a rising key for each pair of a node and one of its cuts."""
        cuts = np.unique(np.concatenate(list(self._stripes.values())))
        keys = [
            node * len(cuts) + np.searchsorted(cuts, self._stripes[node])
            for node in sorted(self._stripes)
        ]
        return cuts, np.concatenate(keys)


@runtime_checkable
class MadeOfTrees(Protocol):
    """What a `Model` may offer as well."""

    def ensemble(self) -> Ensemble | str:
        """Its trees, or a sentence on why its score is more than a sum of leaves."""
