"""The report's sections, each a function from a `Review` to a `Section`."""
