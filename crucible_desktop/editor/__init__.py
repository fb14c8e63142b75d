"""The spec editor: from a model and a table to a review, with no YAML."""
