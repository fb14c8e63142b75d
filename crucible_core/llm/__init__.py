"""Language models: providers and prompts. A review needs none."""
