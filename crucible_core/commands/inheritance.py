"""What a new run takes over from the workspace's earlier ones."""

from collections.abc import Callable

from crucible_core.commands.runs import opening_of, read_events, workspace_events
from crucible_core.commands.sources import stored_inputs
from crucible_core.data.case import Case
from crucible_core.events.run import FullyTested, Inherited, SelfTested
from crucible_core.events.values import Witness
from crucible_core.projections.runs import run_listings
from crucible_core.projections.witnesses import gate_witnesses
from crucible_core.store.database import Store


def inherit(store: Store, case: Case, model: str) -> Inherited:
    gate = {
        int(case.deal.row_keys[index]): int(index) for index in case.positives(case.fold("gate"))
    }
    key_finders: dict[str, Callable[[int], int]] = {case.digest: _key_finder(case)}
    witnesses: dict[str, Witness] = {}
    for listing in run_listings(workspace_events(store)):
        if listing.table not in key_finders:
            # Another table is read only if it may be this one, edited or in another order.
            if (
                listing.model != model
                and opening_of(store, listing.run)[0].spec.name != case.spec.name
            ):
                continue
            key_finders[listing.table] = _key_finder(stored_inputs(store, listing.run).case)
        for earlier in gate_witnesses(read_events(store, listing.run, [SelfTested, FullyTested])):
            index = gate.get(key_finders[listing.table](earlier.row))
            if index is not None:
                unit = int(case.units[index]) + 1
                witness = Witness(row=index + 1, unit=unit, moves=earlier.moves)
                witnesses.setdefault(witness.model_dump_json(), witness)
    return Inherited(witnesses=tuple(witnesses.values()))


def _key_finder(case: Case) -> Callable[[int], int]:
    keys = case.deal.row_keys
    return lambda row: int(keys[row - 1])
