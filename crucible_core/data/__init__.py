"""Tables, folds, and a spec bound to a table."""
