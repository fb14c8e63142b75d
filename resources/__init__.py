"""Theme, fonts and icons, installed inside the core package."""
