"""Loads a data file into its type."""

from pathlib import Path
from typing import TypeVar

import msgspec
import rtoml

T = TypeVar("T")

DATA = Path(__file__).parent / "data"


def load(path: Path, kind: type[T]) -> T:
    # Ten times as fast as tomllib, which would be a quarter of a run's time.
    return msgspec.convert(rtoml.load(path), kind)
