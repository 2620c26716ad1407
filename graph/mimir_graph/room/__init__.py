"""Sparse matrices and the kernels over them. Vertices are numbers here, and have no names."""
