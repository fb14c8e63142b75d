"""What pip cannot install: the system's libraries and programs."""

from __future__ import annotations

import ctypes
import os
import platform
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from console import SetupFailed, say, succeeds


class Need(NamedTuple):
    name: str
    """A shared library or a program."""
    debian_package: str

    @property
    def is_library(self) -> bool:
        return ".so" in self.name

    @property
    def is_met(self) -> bool:
        if not self.is_library:
            return shutil.which(self.name) is not None
        try:
            ctypes.CDLL(self.name)
        except OSError:
            return False
        return True


CORE = (Need("libgomp.so.1", "libgomp1"),)
QT = (
    Need("libdbus-1.so.3", "libdbus-1-3"),
    Need("libEGL.so.1", "libegl1"),
    Need("libfontconfig.so.1", "libfontconfig1"),
    Need("libGL.so.1", "libgl1"),
    Need("libglib-2.0.so.0", "libglib2.0-0"),
    Need("libX11.so.6", "libx11-6"),
    Need("libxkbcommon.so.0", "libxkbcommon0"),
)
"""Needed even offscreen."""
X11 = (
    Need("libX11-xcb.so.1", "libx11-xcb1"),
    Need("libxcb-cursor.so.0", "libxcb-cursor0"),
    Need("libxcb-icccm.so.4", "libxcb-icccm4"),
    Need("libxcb-image.so.0", "libxcb-image0"),
    Need("libxcb-keysyms.so.1", "libxcb-keysyms1"),
    Need("libxcb-randr.so.0", "libxcb-randr0"),
    Need("libxcb-render-util.so.0", "libxcb-render-util0"),
    Need("libxcb-shape.so.0", "libxcb-shape0"),
    Need("libxcb-sync.so.1", "libxcb-sync1"),
    Need("libxcb-xfixes.so.0", "libxcb-xfixes0"),
    Need("libxcb-xkb.so.1", "libxcb-xkb1"),
    Need("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
)
FOR_TESTS = (
    *CORE,
    *QT,
    *X11,
    Need("bwrap", "bubblewrap"),
    Need("dbus-run-session", "dbus"),
    Need("desktop-file-validate", "desktop-file-utils"),
    Need("gnome-keyring-daemon", "gnome-keyring"),
    Need("openssl", "openssl"),
    Need("pdfsig", "poppler-utils"),
    Need("update-mime-database", "shared-mime-info"),
)
"""A program that only tests use goes here, as `Need("program", "its-debian-package")`."""

FOR_BUNDLING = (*CORE, *QT, *X11, Need("objdump", "binutils"))
"""The bundle takes its copies of these libraries from the system that builds it."""
FOR_INSTALL_CHECK = (
    *FOR_BUNDLING,
    Need("bwrap", "bubblewrap"),
    Need("git", "git"),
    Need("Xvfb", "xvfb"),
)

_MACOS_OPENMP_FOLDERS = (
    "/opt/homebrew/opt/libomp/lib",
    "/usr/local/opt/libomp/lib",
    "/opt/local/lib/libomp",
)


def provide(needs: tuple[Need, ...]) -> None:
    """Install what is missing with apt-get; where that cannot be done, say what to install."""
    if platform.system() != "Linux":
        _advise_outside_linux(needs)
        return
    missing = [need for need in needs if not need.is_met]
    if missing and shutil.which("apt-get"):
        _install_with_apt([need.debian_package for need in missing])
        missing = [need for need in missing if not need.is_met]
    if missing:
        names = ", ".join(need.name for need in missing)
        raise SetupFailed(f"This system lacks {names}. {_remedy(missing)}")


def _install_with_apt(packages: list[str]) -> None:
    as_root: list[str] = []
    if sys.platform != "win32" and os.geteuid() != 0:
        if not shutil.which("sudo"):
            return
        # With nobody at the keyboard, sudo must fail and not wait for a password.
        as_root = ["sudo"] if os.isatty(0) else ["sudo", "-n"]
    say(f"Installing system packages: {' '.join(packages)}")
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    # One unreachable source fails the update, yet the packages may still be had.
    succeeds(*apt, "update")
    succeeds(*apt, "install", "--yes", "--no-install-recommends", *packages)


def _remedy(missing: list[Need]) -> str:
    packages = " ".join(need.debian_package for need in missing)
    if shutil.which("apt-get"):
        return f"As root, run: apt-get update && apt-get install {packages}"
    for installer in ("dnf", "zypper"):
        if shutil.which(installer):
            # These find a package by a file that it provides.
            files = [
                f"{n.name}()(64bit)" if n.is_library else f"/usr/bin/{n.name}" for n in missing
            ]
            return f"As root, run: {installer} install {shlex.join(files)}"
    if shutil.which("pacman"):
        return f"To find their packages, run: pacman -Fy {' '.join(n.name for n in missing)}"
    return f"Install the packages that provide them. Debian's are: {packages}"


def _advise_outside_linux(needs: tuple[Need, ...]) -> None:
    """There the wheels bring their libraries, but for LightGBM's OpenMP on macOS."""
    if platform.system() == "Darwin" and not any(
        Path(folder, "libomp.dylib").exists() for folder in _MACOS_OPENMP_FOLDERS
    ):
        say("LightGBM needs OpenMP. If it fails to load, run: brew install libomp")
    for need in needs:
        if not need.is_library and not need.is_met:
            say(f"{need.name} is not on the PATH, and some tests need it.")
