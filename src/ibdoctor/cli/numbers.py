"""Numbers on the command line."""

from argparse import ArgumentTypeError

_LARGEST = 1_000_000


def positive(text: str) -> float:
    if not 0 < (number := float(text)) <= _LARGEST:
        raise ArgumentTypeError(f"give a number above 0, up to {_LARGEST:,}")
    return number
