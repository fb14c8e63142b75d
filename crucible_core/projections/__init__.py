"""Pure folds: events in, state out."""
