from . import detectors, exchange, results, running, training

__all__ = ["SUFFIX", "detectors", "exchange", "results", "running", "training"]
SUFFIX: str
