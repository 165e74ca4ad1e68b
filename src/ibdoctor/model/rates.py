"""Link speeds and widths, and the arithmetic between them."""

from enum import IntEnum


class Speed(IntEnum):
    """Lane speeds in rising order. The values are the bits of verbs' and mlxlink's masks."""

    SDR = 0x1
    DDR = 0x2
    QDR = 0x4
    FDR10 = 0x8
    FDR = 0x10
    EDR = 0x20
    HDR = 0x40
    NDR = 0x80
    XDR = 0x100

    @classmethod
    def in_mask(cls, mask: int) -> frozenset["Speed"]:
        return frozenset(speed for speed in cls if mask & speed)

    def rate(self, lanes: int) -> float:
        """Gb/s as the tools display it."""
        return _PER_LANE[self][0] * lanes

    def data_rate(self, lanes: int) -> float:
        """Gb/s left after line coding."""
        return _PER_LANE[self][1] * lanes


_PER_LANE = {
    Speed.SDR: (2.5, 2.0),
    Speed.DDR: (5.0, 4.0),
    Speed.QDR: (10.0, 8.0),
    Speed.FDR10: (10.0, 10.0),
    Speed.FDR: (14.0, 13.64),
    Speed.EDR: (25.0, 25.0),
    Speed.HDR: (50.0, 50.0),
    Speed.NDR: (100.0, 100.0),
    Speed.XDR: (200.0, 200.0),
}

LANES_BY_BIT = {1: 1, 2: 4, 4: 8, 8: 12, 16: 2}
MTU_BY_CODE = {1: 256, 2: 512, 3: 1024, 4: 2048, 5: 4096}
RATE_BY_CODE = dict(
    enumerate(
        (2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200),
        start=2,
    )
)


def describe(speed: Speed, lanes: int = 4) -> str:
    return f"{speed.rate(lanes):g} Gb/s ({lanes}X {speed.name})"
