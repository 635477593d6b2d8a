"""The image, and all that is drawn over it."""
