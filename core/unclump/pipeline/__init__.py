"""From a frame's file to its rows: one function, one cache, and the batches that run them."""
