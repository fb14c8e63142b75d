"""Pure rules: figures, the halt and the outcome."""
