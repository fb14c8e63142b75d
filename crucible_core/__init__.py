"""Crucible attacks a binary classifier, then certifies it or halts."""

__version__ = "0.1.0"
