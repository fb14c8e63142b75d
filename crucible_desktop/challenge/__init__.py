"""A run's challenge, in the run view."""
