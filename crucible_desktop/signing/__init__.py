"""Identities, the trust list, and what leaves the workspace signed."""
