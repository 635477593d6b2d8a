from . import exchange, finder, learning, results, running

__all__ = ["SUFFIX", "exchange", "finder", "learning", "results", "running"]
SUFFIX: str
