"""PyInstaller's own hook, less some plugins, so that the libraries behind them stay out too."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

# For screens with no desktop, for a whole GTK, and for parts of Qt that are not installed.
LEFT_OUT = ("eglfs", "evdev", "linuxfb", "vnc", "tuio", "gtk3", "qpdf", "virtualkeyboard")

hiddenimports, found, datas = add_qt6_dependencies(__file__)
binaries = [each for each in found if not any(part in Path(each[0]).name for part in LEFT_OUT)]
