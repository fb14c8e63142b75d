"""`integrity` and `decisions`, on the phishing review and on a run of a million events."""

import hashlib
import json
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from measuring import measure, phishing_arguments

from crucible_core.commands.exporting import export_evidence
from crucible_core.commands.journal import Journal
from crucible_core.commands.runs import Feed
from crucible_core.commands.verification import verify_file
from crucible_core.commands.workspace import Workspace
from crucible_core.events.run import (
    Advised,
    CatalogTested,
    FullyTested,
    RoundClosed,
    RoundStarted,
    SelfTested,
)
from crucible_core.evidence.identity import new_identity
from crucible_core.policy.course import Course
from crucible_core.policy.figures import figure
from crucible_core.verify.progress import Progress

EVENTS_A_ROUND = 12
ROUNDS_A_COMMIT = 500


def seconds_of_each_check(path):
    starts = {}
    progress = Progress(lambda check, _: starts.setdefault(check, time.perf_counter()))
    checks = verify_file(Workspace(path.parent / "none"), path, progress).checks
    assert checks["integrity"].verdict == checks["decisions"].verdict == "MATCH", checks
    return starts["decisions"] - starts["integrity"], time.perf_counter() - starts["decisions"]


def seconds_of_the_floor(path):
    """Bare SHA-256 and JSON parsing of each event, with the unpacking left out."""
    spent = 0
    with zipfile.ZipFile(path) as archive, archive.open("events.jsonl") as member:
        while lines := member.readlines(2**22):
            start = time.perf_counter()
            for line in lines:
                hashlib.sha256(line).digest()
                json.loads(line)
            spent += time.perf_counter() - start
    return spent


def stretch(source, run, workspace, rounds):
    """A long run made by repeating the real one's first round, with clean quick self-tests."""
    events = Feed(source, run).poll()
    opening, *decisions = (event.decision for event in events)
    opening = opening.model_copy(
        update={"options": opening.options.model_copy(update={"rounds": rounds})}
    )
    starts = [at for at, each in enumerate(decisions) if isinstance(each, RoundStarted)]
    clean = SelfTested(round=0, witnesses=(), recall=figure(220, 220))
    turn = [
        each
        for each in decisions[starts[0] + 1 : starts[1]]
        if not isinstance(each, SelfTested | RoundClosed)
    ]
    full = next(each for each in decisions if isinstance(each, FullyTested))
    tested, advised = (each for each in decisions if isinstance(each, CatalogTested | Advised))
    lessons = [CatalogTested(tests=tested.tests[:1]), advised]
    course, waiting = Course(opening), decisions[: starts[0]]
    for each in waiting:
        course.see(each)
    with workspace.store(create=True) as store:
        journal = Journal(store, run, opening, None)
        journal.open(events[0].observed.provenance)
        while started := course.next_round():
            tests = [clean] if started.role == "ordinary" else [full, *lessons]
            for each in (started, *turn, *tests, RoundClosed(round=0, queries=1, spend_micros=0)):
                waiting.append(
                    each.model_copy(
                        update={"round": started.round} if hasattr(each, "round") else {}
                    )
                )
                course.see(waiting[-1])
            if started.round % ROUNDS_A_COMMIT == 0:
                journal.commit((each, 1.0) for each in waiting)
                waiting = []
        journal.commit((each, 1.0) for each in [*waiting, course.conclusion()])


with tempfile.TemporaryDirectory() as temporary:
    folder, identity = Path(temporary), new_identity("Benchmark")
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    source = Workspace(folder / "phishing")
    run = measure("run", *phishing_arguments(), "--workspace", source.path).result["run"]
    path = export_evidence(source, run, folder / "phishing.crucible", identity, False).path
    integrity, decisions = sorted((seconds_of_each_check(path) for _ in range(5)), key=sum)[2]
    print(f"Phishing: integrity {integrity:.3f} s, decisions {decisions:.3f} s")
    commands = [measure("verify", path, "--workspace", folder / "none") for _ in range(5)]
    print("  the whole command:", sorted(commands, key=lambda each: each.seconds)[2])

    for events in map(int, sys.argv[1:] or [100_000, 1_000_000]):
        long = Workspace(folder / str(events))
        stretch(source, run, long, events // EVENTS_A_ROUND + 1)
        path = export_evidence(long, run, folder / "long.crucible", identity, False).path
        (integrity, decisions), floor = seconds_of_each_check(path), seconds_of_the_floor(path)
        print(
            f"{events:,} events: floor {floor:.1f} s, integrity {integrity:.1f} s "
            f"({integrity / floor:.2f}×), decisions {decisions:.1f} s"
        )
        print(f"  the whole command: {measure('verify', path, '--workspace', folder / 'none')}")
