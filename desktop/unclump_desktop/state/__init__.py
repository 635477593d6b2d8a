"""All that the window knows and says, with no Qt."""
