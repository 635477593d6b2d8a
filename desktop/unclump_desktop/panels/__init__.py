"""The parts of the window. Each has a `refresh`, which makes it show the session as it is now."""
