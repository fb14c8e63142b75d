"""The model under review, with one loader a format."""
