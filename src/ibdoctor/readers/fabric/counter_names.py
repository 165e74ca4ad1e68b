"""The names that ibdiagnet and old releases of infiniband-diags give the counters."""

_SPELLINGS = {
    "SymbolErrorCounter": ("SymbolErrors", "symbol_error_counter"),
    "LinkErrorRecoveryCounter": ("LinkRecovers", "link_error_recovery_counter"),
    "LinkDownedCounter": ("LinkDowned", "link_down_counter"),
    "PortRcvErrors": ("RcvErrors",),
    "PortRcvRemotePhysicalErrors": ("RcvRemotePhysErrors",),
    "PortRcvSwitchRelayErrors": ("RcvSwRelayErrors",),
    "PortXmitDiscards": ("XmtDiscards", "port_xmit_discard"),
    "PortXmitConstraintErrors": ("XmtConstraintErrors",),
    "PortRcvConstraintErrors": ("RcvConstraintErrors",),
    "LocalLinkIntegrityErrors": ("LinkIntegrityErrors",),
    "ExcessiveBufferOverrunErrors": ("ExcBufOverrunErrors", "excessive_buffer_errors"),
    "VL15Dropped": (),
    "PortXmitWait": ("XmtWait",),
}


def _letters(name: str) -> str:
    return name.lower().replace("_", "")


_NAMES = {_letters(spelling): name for name, others in _SPELLINGS.items() for spelling in (name, *others)}


def counter_name(spelling: str) -> str | None:
    """perfquery's name, or None for a counter that says nothing of faults."""
    return _NAMES.get(_letters(spelling).removesuffix("extended"))
