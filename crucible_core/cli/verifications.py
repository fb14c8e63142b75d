"""The answers of a verification, for people and as JSON."""

from dataclasses import asdict
from datetime import date

from crucible_core.cli.sign_offs import detail_lines, opinion_lines, sign_off_json
from crucible_core.cli.terminal import say, say_columns
from crucible_core.projections.sign_off import quoted
from crucible_core.verify.evidence import Verification
from crucible_core.verify.findings import CHECKS, headline
from crucible_core.verify.signers import Countersigner, Signer

_LONGEST_NAME = 60


def verification_json(result: Verification, today: date) -> dict[str, object]:
    nobody = {"name": None, "fingerprint": None, "trusted": False}
    return {
        "headline": headline(result.checks),
        "checks": {name: asdict(result.checks[name]) for name in CHECKS},
        "signer": asdict(result.signer) if result.signer else nobody,
        "countersigners": [_countersigner_json(each) for each in result.countersigners],
        "run": result.run and asdict(result.run),
        "sign_off": result.sign_off and sign_off_json(result.sign_off, today),
        "warnings": result.warnings,
    }


def print_verification(result: Verification, today: date, is_file: bool) -> None:
    checks, sign_off = result.checks, result.sign_off
    # The answers come before any text from the file, which could be made to look like them.
    say(headline(checks).upper())
    if result.run:
        say(f"Outcome on record: {result.run.outcome}")
    if sign_off:
        say(*opinion_lines(sign_off, today))
    if signer := result.signer:
        say(f"Signer: {_standing(signer)}")
    elif is_file:
        say("Signer: none can be named, because the file is not as it was signed.")
    for number, each in enumerate(result.countersigners, start=1):
        say(
            f"Countersigner {number}: {_standing(each.signer)}",
            f"  {each.account(checks)}",
        )
    say_columns([(name, checks[name].verdict, _tidy(checks[name].reason)) for name in CHECKS], "  ")
    say(*(f"Warning: {warning}" for warning in result.warnings))
    if run := result.run:
        say(f"It is run {run.run}, of a target that it names {_quoted(run.target)}.")
    if signer:
        say(f"The certificate {_claim(signer)}.")
    for number, each in enumerate(result.countersigners, start=1):
        say(f"The certificate of countersigner {number} {_claim(each.signer)}.")
    if sign_off:
        say(*detail_lines(sign_off, today))
        if sign_off.opinion:
            say("Who gave the opinion is the signer's word.")


def _countersigner_json(each: Countersigner) -> dict[str, object]:
    return asdict(each.signer) | {
        "at": each.at.isoformat(),
        "headline": headline(each.checks),
        "checks": {name: finding.verdict for name, finding in each.checks.items()},
    }


def _standing(signer: Signer) -> str:
    return f"{'trusted' if signer.trusted else 'UNKNOWN'}, {signer.fingerprint}"


def _claim(signer: Signer) -> str:
    claim = "is named" if signer.trusted else "could be anyone's, and calls itself"
    return f"{claim} {_quoted(signer.name)}"


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _quoted(name: str) -> str:
    name = _tidy(name)
    return quoted(name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…")
