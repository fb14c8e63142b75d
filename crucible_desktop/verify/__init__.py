"""The Verify page: what an evidence file proves, what it does not, and who signed it."""
