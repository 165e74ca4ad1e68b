"""Damages the answers that a sweep gets. A find is printed as the arguments of `sweep_survives`."""

import struct
import sys

import atheris

with atheris.instrument_imports(
    include=["ibdoctor.capture.fabric", "ibdoctor.readers.fabric", "ibdoctor.assembly.fabric"]
):
    from tests.fabric.garbling import Damage, sweep_survives

    # Modules are instrumented only if they load here.
    sweep_survives()

_FIELDS = struct.Struct("5B")
_MOST_DAMAGE = 12
_LONGEST_STEP = 8


def one_input(data):
    whole = data[: min(len(data) // _FIELDS.size, _MOST_DAMAGE) * _FIELDS.size]
    damage = [
        Damage(first % 128, step if step <= _LONGEST_STEP else 0, offset, None if varies > 200 else value)
        for first, step, offset, value, varies in _FIELDS.iter_unpack(whole)
    ]
    try:
        sweep_survives(*damage)
    except Exception:
        print(damage)
        raise


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
