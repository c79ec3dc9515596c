"""The REST service, its stores and its command line."""

from importlib.metadata import version

__version__ = version("oddsift")
