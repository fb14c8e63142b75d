"""One review, as work for a job. The window reads all that the run decides from the store."""

from dataclasses import dataclass
from pathlib import Path

from crucible_core.commands.workspace import Workspace
from crucible_core.errors import Blocked
from crucible_core.events.base import Event
from crucible_core.events.run import RunOpened, RunResumed
from crucible_core.events.values import Options
from crucible_core.policy.halts import Halt
from crucible_desktop.job import Job


@dataclass(frozen=True)
class Request:
    spec: Path
    model: Path
    data: Path
    options: Options


@dataclass(frozen=True)
class Again:
    """A new review of an earlier run's three files."""

    run: str
    options: Options


@dataclass(frozen=True)
class Started:
    run: str
    warnings: tuple[str, ...]
    """On how the table was read. They quote cells, so no event holds them."""


@dataclass(frozen=True)
class Replayed:
    """How much of its record a resumed run has played again. None once it goes on."""

    share: float | None


def demo_request(workspace: Workspace) -> Request:
    from crucible_core.commands.demo import write_demo

    files = write_demo(workspace)
    return Request(files.spec, files.model, files.data, Options())


def review(
    workspace: Workspace, request: Request | Again, job: Job, allow_code: bool
) -> Halt | None:
    """Gives the halt that blocked it, if one did."""
    # These take seconds to import, which the UI thread must not spend.
    from crucible_core.commands.again import prepare_again
    from crucible_core.commands.halts import list_halts
    from crucible_core.commands.review import prepare, run_review

    options = request.options
    if isinstance(request, Again):
        prepared = prepare_again(workspace, request.run, options.rounds, options.seed, allow_code)
    else:
        prepared = prepare(request.spec, request.model, request.data, options, allow_code)

    def tell_start(event: Event) -> None:
        if isinstance(event.decision, RunOpened):
            job.told.emit(Started(event.stream, tuple(prepared.warnings)))

    job.checkpoint()
    try:
        run_review(workspace, prepared, tell_start, job.cancelled)
    except Blocked as refusal:
        return next(each for each in list_halts(workspace) if each.raised.halt == refusal.halt)
    return None


def resume(workspace: Workspace, run: str, job: Job, allow_code: bool) -> None:
    from crucible_core.commands.resuming import resume_run

    told = 0.0

    def tell_share(share: float) -> None:
        nonlocal told
        if round(share, 2) > told:
            told = round(share, 2)
            job.told.emit(Replayed(told))

    def tell_end(event: Event) -> None:
        if isinstance(event.decision, RunResumed):
            job.told.emit(Replayed(None))

    resume_run(workspace, run, tell_end, job.cancelled, allow_code, tell_share)
