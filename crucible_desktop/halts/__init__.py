"""Open and lifted halts, and the way back from one."""
