"""Normalising, resampling, tiling and edge snapping, as both engines use them."""
