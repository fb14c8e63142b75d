"""Four oracles, and the verifier that counts their votes."""
