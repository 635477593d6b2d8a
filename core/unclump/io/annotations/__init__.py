"""Dots, outlines and areas from other programs' files, and how they are placed on an image."""
