"""The opponent: tactics, search and the self-tests."""
