"""The run view: one panel a file, each with one way in, `show_run`."""
