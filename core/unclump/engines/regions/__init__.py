"""The region engine: tuples of objects over a tree of extremal regions (Arteta et al. 2013)."""
