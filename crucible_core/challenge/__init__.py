"""Challenging a concluded run: its spec, its remedy and its averages."""
