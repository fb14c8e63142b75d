"""The `integrity` check on a file: its signature, its members and its chain are intact."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from crucible_core.errors import BadInput
from crucible_core.events.workspace import WORKSPACE_STREAM
from crucible_core.evidence import members
from crucible_core.evidence.archive import Archive
from crucible_core.evidence.certificates import load_certificate
from crucible_core.evidence.envelope import FORMAT, Envelope, NewerFormat, Predicate, Statement
from crucible_core.store.chain import GENESIS, StoredEvent, fault_of
from crucible_core.store.lines import from_line
from crucible_core.verify.findings import Drift
from crucible_core.verify.progress import Progress

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_HASH_FIELD_BYTES = len(b',"hash":""}\n') + 64
_REPORT_EVERY = 4096


@dataclass(frozen=True)
class Intact:
    predicate: Predicate
    certificate: "Certificate"
    digests: dict[str, str]
    """Of each member but the envelope."""
    envelope_sha256: str


def check_integrity(archive: Archive, progress: Progress) -> Intact:
    """Raises Drift or Damaged, or BadInput for a file that is refused."""
    if members.ENVELOPE not in archive.names and members.EVENTS not in archive.names:
        raise archive.refusal("is a ZIP archive, but not an evidence file")
    archive.check_layout()
    content = archive.read(members.ENVELOPE)
    statement, certificate = _check_signature(archive, content)
    digests = {subject.name: subject.digest.sha256 for subject in statement.subject}
    _check_names(archive, [subject.name for subject in statement.subject])
    # The chain comes before the members' hashes, because it can name the first bad event.
    found = {members.EVENTS: _check_chain(archive, statement.predicate, progress)}
    for name, signed in digests.items():
        progress.checkpoint()
        if (found.get(name) or archive.digest(name)) != signed:
            raise Drift(f"Its {name} is not the one that was signed.")
    _check_history(archive)
    return Intact(statement.predicate, certificate, digests, sha256(content).hexdigest())


def stored_events(archive: Archive, name: str) -> Iterator[StoredEvent]:
    for number, line in enumerate(archive.lines(name), start=1):
        if (event := from_line(line)) is None:
            raise Drift(f"Line {number} of {name} is not an event.")
        yield event


def _check_signature(archive: Archive, content: bytes) -> tuple[Statement, "Certificate"]:
    try:
        envelope = Envelope(content)
    except NewerFormat as newer:
        raise BadInput(
            f"{archive.path.name} is in evidence format {str(newer)[:20]}, and this Crucible reads "
            f"up to format {FORMAT}. Upgrade Crucible."
        ) from None
    except ValueError:
        raise Drift(f"Its {members.ENVELOPE} cannot be read.") from None
    try:
        certificate = load_certificate(archive.read(members.SIGNER), members.SIGNER)
    except BadInput:
        raise Drift(f"Its {members.SIGNER} is no certificate.") from None
    if not envelope.is_signed_by(certificate):
        raise Drift("Its signature does not hold for its statement and its signer.")
    try:
        return envelope.statement(), certificate
    except ValueError:
        raise Drift("What is signed is not a statement of evidence.") from None


def _check_names(archive: Archive, signed: list[str]) -> None:
    present = set(archive.names) - {members.ENVELOPE}
    if unsigned := present - set(signed):
        raise Drift(f"It holds {min(unsigned)}, which was not signed.")
    due = members.ALWAYS | (members.WITH_INPUTS if present & members.WITH_INPUTS else set())
    if members.MODEL in due:
        due |= present & {members.PATCH_TABLE}
    due |= present & {members.REPLIES}
    if missing := due - present:
        raise Drift(f"It lacks {min(missing)}.")
    if sorted(signed) != sorted(due):
        raise Drift("Its statement lists other members than an evidence file has.")


def _check_chain(archive: Archive, predicate: Predicate, progress: Progress) -> str:
    """Gives the member's own hash, to spare reading it twice."""
    run, whole = predicate.run, sha256()
    stream, previous, seq = run.encode(), GENESIS.encode(), 0
    for seq, line in enumerate(archive.lines(members.EVENTS), start=1):
        whole.update(line)
        body = line[:-_HASH_FIELD_BYTES]
        digest = sha256(body + b"}").hexdigest().encode()
        place = b',"prev":"%b","seq":%d,"stream":"%b","version":' % (previous, seq, stream)
        in_place = body.rstrip(b"0123456789").endswith(place)
        if not in_place or not line.endswith(b',"hash":"%b"}\n' % digest):
            event = from_line(line)
            fault = fault_of(event, run, seq, previous.decode()) if event else None
            raise Drift.at(run, seq, fault or "is not laid out as an event")
        previous = digest
        if seq % _REPORT_EVERY == 0:
            progress.report("integrity", min(1, seq / max(1, predicate.events)))
    if seq < predicate.events or not seq:
        raise Drift.at(run, seq + 1, f"is missing: {predicate.events:,} were signed")
    if seq > predicate.events:
        raise Drift.at(run, predicate.events + 1, "was added after the file was signed")
    if previous.decode() != predicate.head:
        raise Drift(f"The chain of {run} was rebuilt: it does not end as it was signed.")
    return whole.hexdigest()


def _check_history(archive: Archive) -> None:
    """Other targets' events are left out, so only neighbours are linked."""
    last = None
    for event in stored_events(archive, members.HISTORY):
        seq = max(event.seq, last.seq + 1 if last else 1)
        previous = last.hash if last and last.seq + 1 == seq else event.prev
        if fault := fault_of(event, WORKSPACE_STREAM, seq, GENESIS if seq == 1 else previous):
            raise Drift.at(WORKSPACE_STREAM, seq, fault)
        last = event
