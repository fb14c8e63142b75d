"""From a model and a table to a spec: what `crucible init` and the window's editor share."""
