"""The Unclump window."""
