"""Synthetic scenes with exact truth, for the starting weights, the examples and the tests."""

from unclump.simulate.scene import Scene, render
from unclump.simulate.style import Style

__all__ = ["Scene", "Style", "render"]
