"""How much of each port counter is too much."""

from ibdoctor.model.evidence import Value

HOUR = 3600
WORST_ERROR_RATE = 1e-12
"""Bit errors per bit, after correction, that a link may have."""
# A tick lasts a few nanoseconds, so this is some tenth of the time spent waiting to send.
BUSY_WAITS_PER_SECOND = 25_000_000


class Limits(Value, frozen=True):
    finding: str
    least_growth: int
    """Fewer than this between samples may be chance."""
    per_hour: float
    notable_total: int
    """The threshold that infiniband-diags suggests."""
    large_total: int
    """More than reboots and replugging leave behind."""

    def is_exceeded(self, growth: int, seconds: float | None) -> bool:
        return growth >= self.least_growth and (not seconds or growth / seconds * HOUR > self.per_hour)


LIMITS = {
    # A bit error rate of 1e-12, which the standard allows, is some 120 symbol errors an hour.
    "SymbolErrorCounter": Limits("link.errors", 4, 120, 10, 1000),
    "PortRcvErrors": Limits("link.errors", 4, 10, 10, 500),
    "LinkErrorRecoveryCounter": Limits("link.errors", 2, 1, 10, 50),
    "LocalLinkIntegrityErrors": Limits("link.errors", 1, 0, 0, 10),
    "ExcessiveBufferOverrunErrors": Limits("link.errors", 1, 0, 0, 10),
    "LinkDownedCounter": Limits("link.flapping", 2, 0.5, 10, 100),
    "PortXmitDiscards": Limits("link.congestion", 100, 100, 30_000, 60_000),
}
PHYSICAL_ERRORS = tuple(name for name, limits in LIMITS.items() if limits.finding == "link.errors")
