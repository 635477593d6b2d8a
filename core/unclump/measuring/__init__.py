"""Sizes, shapes and brightnesses of what an engine found, and each image's statistics."""
