"""The spec: its schema, its moves and its safe expressions."""
