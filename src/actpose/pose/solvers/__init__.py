"""Solvers. Each minimises any sum of cost terms."""
