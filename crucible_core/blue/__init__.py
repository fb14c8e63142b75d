"""Finding a patch, and judging it on rows that nothing has seen."""
