"""The two checks that need the model and the rows."""

from collections.abc import Callable, Iterable

from crucible_core.arena.inputs import Inputs
from crucible_core.arena.versions import current_versions
from crucible_core.errors import TargetFailed
from crucible_core.store.chain import StoredEvent
from crucible_core.verify.decisions import CheckedRun
from crucible_core.verify.findings import CheckName, Drift, Finding, differences
from crucible_core.verify.progress import Progress
from crucible_core.verify.reading import strictly
from crucible_core.verify.rerun import check_rerun
from crucible_core.verify.witnesses import check_witnesses


def replay(
    run: CheckedRun,
    length: int,
    events: Callable[[], Iterable[StoredEvent]],
    inputs: Inputs,
    replies: Iterable[bytes] | None,
    progress: Progress,
) -> dict[CheckName, Finding]:
    others = differences(run.provenance.versions, current_versions(inputs.model))
    progress.report("witnesses", 0)
    witnesses = _found(lambda: check_witnesses(strictly(events()), inputs, not others))
    if replies is None:
        withheld = "Its language model's replies are withheld. Ask for an export with its inputs."
        return {"witnesses": witnesses, "rerun": Finding("UNVERIFIABLE", withheld)}
    progress.report("rerun", 0)
    rerun = _found(
        lambda: check_rerun(
            events(),
            run.opening,
            inputs,
            replies,
            progress.checkpoint,
            lambda seq: progress.report("rerun", seq / length),
        )
    )
    if others and rerun.verdict == "DRIFT":
        excuse = f"It says that it ran with {others}; install those to settle it."
        rerun = Finding("UNVERIFIABLE", f"{rerun.reason} {excuse}")
    return {"witnesses": witnesses, "rerun": rerun}


def _found(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Drift as drift:
        return drift.finding
    except TargetFailed as error:
        return Finding("UNVERIFIABLE", str(error))
