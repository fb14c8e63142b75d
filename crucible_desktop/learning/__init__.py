"""What the attacks have taught across runs."""
