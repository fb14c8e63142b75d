"""Secrets in the operating system's keyring. The library is slow to import, so it loads late."""

import ctypes
import ctypes.util
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from crucible_core.errors import BadInput

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "crucible"
_PATIENCE_SECONDS = 3


class NoKeyring(BadInput):
    """A key file is the way on."""

    def __init__(
        self,
        problem: str = "No keyring works here",
        command: str = "crucible key new --name NAME --key FILE",
    ) -> None:
        super().__init__(
            f"{problem}. You can keep a signing key in a passphrase-protected file: `{command}`."
        )


def keyring_works() -> bool:
    """Whether there is a keyring that protects what it keeps. It may be locked."""
    try:
        _backend()
    except NoKeyring:
        return False
    return True


def read_secret(account: str) -> str | None:
    """The system may ask the user to unlock the keyring, and this waits for them."""
    backend = _backend()
    with _failures_explained():
        return backend.get_password(SERVICE, account)


def write_secret(account: str, secret: str) -> None:
    backend = _backend()
    with _failures_explained():
        backend.set_password(SERVICE, account, secret)
    if read_secret(account) != secret:
        raise NoKeyring("The keyring does not keep what it is given")


def secret_at_hand(account: str) -> str | None:
    """None unless it can be had with no prompt. A service that hangs is left behind."""
    found: list[str | None] = []

    def read() -> None:
        with suppress(Exception):
            found.append(_read_unprompted(_backend(), account))

    reader = threading.Thread(target=read, name="keyring", daemon=True)
    reader.start()
    reader.join(_PATIENCE_SECONDS)
    return found[0] if found else None


def _backend() -> "KeyringBackend":
    import keyring
    from keyring.backends.chainer import ChainerBackend

    with _failures_explained():
        chosen = keyring.get_keyring()
        # Left to itself, a chain would fall through to a plaintext member.
        for backend in chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]:
            # Under 1 is the library's mark for "not recommended": null, fail and plain files.
            if backend.priority >= 1 and "plaintext" not in type(backend).__name__.lower():
                return backend
    raise NoKeyring


@contextmanager
def _failures_explained() -> Iterator[None]:
    """Each backend raises its own errors, whose text might quote a secret."""
    from keyring.errors import KeyringLocked

    try:
        yield
    except KeyringLocked:
        raise NoKeyring("The keyring is locked. Unlock it and try again") from None
    except Exception:
        raise NoKeyring from None


def _read_unprompted(backend: "KeyringBackend", account: str) -> str | None:
    match type(backend).__module__.removeprefix("keyring.backends."):
        case "SecretService" | "libsecret":
            return _read_unlocked_item(account)
        case "Windows":
            return backend.get_password(SERVICE, account)
        case "macOS":
            with _keychain_silenced():
                return backend.get_password(SERVICE, account)
    # No other backend can be told not to prompt.
    return None


def _read_unlocked_item(account: str) -> str | None:
    """Past `keyring`, which always asks to unlock."""
    import secretstorage

    with closing(secretstorage.dbus_init()) as bus:
        for item in secretstorage.search_items(bus, {"service": SERVICE, "username": account}):
            if not item.is_locked():
                return item.get_secret().decode()
    return None


@contextmanager
def _keychain_silenced() -> Iterator[None]:
    allow = ctypes.CDLL(ctypes.util.find_library("Security")).SecKeychainSetUserInteractionAllowed
    allow(False)
    try:
        yield
    finally:
        allow(True)
