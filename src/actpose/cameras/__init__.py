"""Lenses, cameras and the synchroniser."""
