"""Which findings take a node out of service. docs/health-checks.md publishes the list."""

DEFAULT = (
    "adapter.firmware-fault",
    "adapter.overheated",
    "cable.module-fault",
    "cable.unplugged",
    "driver.kernel-mismatch",
    "driver.module-missing",
    "driver.unsigned",
    "link.disabled",
    "link.down",
    "link.speed-degraded",
    "link.width-degraded",
    "pci.adapter-missing",
    "pci.link-degraded",
    "pci.power",
    "pci.resources",
)


def is_shared(finding: str) -> bool:
    """The fault lies outside the node, so every node would report it and the cluster would drain."""
    return finding.startswith(("sm.", "subnet.", "routing.", "switch.", "ipoib.group-"))
