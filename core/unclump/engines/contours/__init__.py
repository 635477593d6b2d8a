"""The contour engine: every copy of a drawn shape, after Guo, Jiang, Wang and Gao (2010)."""
