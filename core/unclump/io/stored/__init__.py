"""The formats that Unclump saves, each with a schema that no change in memory touches."""
