"""What a user has done with a set of images: dots, areas, templates and corrections, and the file that keeps them.

The parts that need an engine are imported when they are first used.
"""

lazy from . import detectors, exchange, running, training

__all__ = ["SUFFIX", "detectors", "exchange", "running", "training"]
SUFFIX = ".unclump-project"
