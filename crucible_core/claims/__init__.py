"""Claim checks and their MCP server. The plugin ships this package: standard library only."""
