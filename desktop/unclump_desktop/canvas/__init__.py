"""The view of one image, and the layers drawn on it. Scene coordinates are the image's pixels."""
