"""What a countersigner signs: the envelope before theirs, their certificate and the report."""

from hashlib import sha256
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from crucible_core.events.values import Count, Record, Time
from crucible_core.evidence import members
from crucible_core.evidence.certificates import name_of, pem_of
from crucible_core.evidence.envelope import Digest, InToto, Subject, seal
from crucible_core.evidence.report.pdf import signed_into
from crucible_core.evidence.report.signature_field import Unsigned, with_another_field

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

    from crucible_core.evidence.identity import Identity


class OwnChecks(Record):
    """What verify gave the countersigner, who signs no report that they could not draw again."""

    integrity: Literal["MATCH"]
    decisions: Literal["MATCH"]
    witnesses: Literal["MATCH", "UNVERIFIABLE"]
    rerun: Literal["MATCH", "UNVERIFIABLE"]


class Attestation(Record):
    format: Literal[1] = 1
    signed_at: Time
    checks: OwnChecks
    report_bytes: Count
    """The length of the PDF that they were given. Theirs begins with it."""


class Countersignature(InToto):
    predicate_type: Literal["urn:crucible:countersignature"] = Field(
        "urn:crucible:countersignature", alias="predicateType"
    )
    predicate: Attestation


def countersign(
    number: int, envelope: bytes, pdf: bytes, attestation: Attestation, identity: "Identity"
) -> dict[str, bytes]:
    """The members to add or replace. `envelope` is the file's last."""
    certificate = pem_of(identity.certificate)
    pdf = signed_into(update_of(number, pdf, attestation, identity.certificate), identity)
    subject = subjects_of(number, envelope, certificate, pdf)
    return {
        members.REPORT_PDF: pdf,
        members.certificate_of(number): certificate,
        members.envelope_of(number): seal(
            Countersignature(subject=subject, predicate=attestation), identity
        ),
    }


def subjects_of(number: int, before: bytes, certificate: bytes, pdf: bytes) -> tuple[Subject, ...]:
    covered = {
        members.envelope_of(number - 1): before,
        members.certificate_of(number): certificate,
        members.REPORT_PDF: pdf,
    }
    return tuple(
        Subject(name=name, digest=Digest(sha256=sha256(content).hexdigest()))
        for name, content in covered.items()
    )


def update_of(
    number: int, pdf: bytes, attestation: Attestation, certificate: "Certificate"
) -> Unsigned:
    """The PDF may travel alone, so it too says what the checks gave. Raises ValueError."""
    checks = ", ".join(f"{name} {verdict}" for name, verdict in attestation.checks)
    reason = f"Countersigned after verifying: {checks}"
    return with_another_field(pdf, number, name_of(certificate), attestation.signed_at, reason)
