"""Streams of hash-chained events, and blobs, in one SQLite file."""
