"""The functions that scripts, the command line and the window call. `unclump` itself offers each by its name."""
