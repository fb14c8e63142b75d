"""The user's identities in the keyring: each under its fingerprint, so none replaces another."""

import base64
import json
import secrets
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, load_der_private_key
from platformdirs import user_data_path

from crucible_core.errors import BadInput
from crucible_core.evidence.certificates import load_certificate
from crucible_core.evidence.identity import Identity, paired, plain_pkcs8
from crucible_core.evidence.key_file import KeyFile, write_key_file
from crucible_core.evidence.system_keyring import read_secret, secret_at_hand, write_secret

_FORMAT = 1
_DEFAULT = "default"
"""The account that holds the fingerprint of the identity which a new workspace takes."""


def keep_new(identity: Identity) -> None:
    certificate = identity.certificate.public_bytes(Encoding.DER)
    _write(identity, key=_text(plain_pkcs8(identity)), certificate=_text(certificate))
    write_secret(_DEFAULT, identity.fingerprint)


def keep_imported(identity: Identity) -> None:
    """In an encrypted file, its passphrase in the keyring: Windows has no room for an RSA key."""
    kept = read_secret(identity.fingerprint)
    # Importing again keeps the passphrase, and so mends a lost file without spoiling a good one.
    passphrase = _fields(kept).get("passphrase") if kept else secrets.token_urlsafe(32)
    if passphrase is not None:
        _write(identity, passphrase=passphrase)
        path = _file_of(identity.fingerprint)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if path.exists() and not kept:
                path.rename(path.with_suffix(f".{secrets.token_hex(4)}.old"))
        except OSError as error:
            raise BadInput(
                f"{path.parent} cannot be written: {error.strerror}. Give --key FILE."
            ) from None
        if not path.exists():
            write_key_file(path, identity, passphrase)
    write_secret(_DEFAULT, identity.fingerprint)


def default_identity() -> Identity | None:
    fingerprint = read_secret(_DEFAULT)
    return kept_identity(fingerprint) if fingerprint else None


def kept_identity(fingerprint: str) -> Identity | None:
    return _identity_in(read_secret(fingerprint), fingerprint)


def kept_identity_at_hand(fingerprint: str) -> Identity | None:
    return _identity_in(secret_at_hand(fingerprint), fingerprint)


def _write(identity: Identity, **fields: str) -> None:
    write_secret(identity.fingerprint, json.dumps({"format": _FORMAT, **fields}))


def _identity_in(secret: str | None, fingerprint: str) -> Identity | None:
    if secret is None:
        return None
    fields = _fields(secret)
    if "passphrase" in fields:
        return KeyFile(_file_of(fingerprint)).unlock(fields["passphrase"])
    try:
        key = load_der_private_key(base64.b64decode(fields["key"]), None)
        certificate = load_certificate(base64.b64decode(fields["certificate"]), "The keyring's key")
    except (KeyError, TypeError, ValueError):
        raise _unreadable() from None
    return paired(key, certificate, (), "The keyring")


def _fields(secret: str) -> dict[str, str]:
    try:
        fields = json.loads(secret)
    except ValueError:
        raise _unreadable() from None
    if not isinstance(fields, dict) or fields.pop("format", None) != _FORMAT:
        raise _unreadable()
    return {name: str(value) for name, value in fields.items()}


def _unreadable() -> BadInput:
    return BadInput(
        "The signing key in the keyring is damaged, or from a newer Crucible. "
        "Upgrade, or make another with `crucible key new --name NAME`."
    )


def _file_of(fingerprint: str) -> Path:
    return user_data_path("crucible", appauthor=False) / "keys" / f"{fingerprint}.pem"


def _text(der: bytes) -> str:
    return base64.b64encode(der).decode()
