"""The event types."""
