"""Keys, the evidence file and the report."""
