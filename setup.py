"""For tools that look for this file. The package is declared in pyproject.toml."""

from setuptools import setup

setup()
