"""The producer sandbox: targets that are code run here, with consent, in another process."""
