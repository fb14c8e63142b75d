"""The workspace and its wiring: all that the command line and the window call."""
