"""Synthetic scenes with exact truth, for the built-in weights, the examples and the tests."""

from unclump.simulate.heap import Throw
from unclump.simulate.look import Look
from unclump.simulate.piles import Pile, Setup
from unclump.simulate.scene import Scene, render
from unclump.simulate.shapes import Kind
from unclump.simulate.style import Style

__all__ = ["Kind", "Look", "Pile", "Scene", "Setup", "Style", "Throw", "render"]
