"""Images from files and arrays, read a rectangle at a time."""
