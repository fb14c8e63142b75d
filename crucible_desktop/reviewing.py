"""One review, as work for a job. It hands the window a run's id and nothing else."""

from dataclasses import dataclass
from pathlib import Path

from crucible_core.commands.workspace import Workspace
from crucible_core.events.base import Event
from crucible_core.events.run import RunOpened
from crucible_core.events.values import Options
from crucible_desktop.job import Job


@dataclass(frozen=True)
class Request:
    spec: Path
    model: Path
    data: Path
    options: Options


def demo_request(workspace: Workspace) -> Request:
    from crucible_core.commands.demo import write_demo

    files = write_demo(workspace)
    return Request(files.spec, files.model, files.data, Options())


def review(workspace: Workspace, request: Request, job: Job) -> str:
    # These take seconds to import, which the UI thread must not spend.
    from crucible_core.commands.review import prepare, run_review

    def tell_run_id(event: Event) -> None:
        if isinstance(event.decision, RunOpened):
            job.told.emit(event.stream)

    prepared = prepare(request.spec, request.model, request.data, request.options)
    job.checkpoint()
    return run_review(workspace, prepared, tell_run_id, job.cancelled)
