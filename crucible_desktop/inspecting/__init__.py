"""The drawer that looks behind a verdict, and replays it."""
