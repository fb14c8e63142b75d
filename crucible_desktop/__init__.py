"""The window: it draws projections and sends commands."""
