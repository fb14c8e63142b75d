"""Setting a language model, and saying so before a review."""
