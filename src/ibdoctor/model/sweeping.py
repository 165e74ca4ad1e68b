"""What the user asks of the fabric, and the names of the sections that answer."""

from ibdoctor.model.evidence import Value

SWEEP_COMMAND = "fabric-sweep"
PLAN_COMMAND = "fabric-plan"
NAMES_COMMAND = "node-name-map"
SWEEP_FORMAT = 1


class FabricOptions(Value, frozen=True, kw_only=True):
    sweep: bool = False
    plan: str = ""
    node_name_map: str = ""
    ports: tuple[str, ...] = ()
    """Local ports such as mlx5_0 or mlx4_0/2. With none, every subnet that this host is on."""
    smps: int = 4
    """Subnet management packets in flight. They have no flow control, and this is OpenSM's own figure."""
    counter_queries: int = 32
    timeout: float = 0.2
    """Seconds to wait for one answer."""
    resample: float = 0
    """Seconds until the counters are read a second time."""
    mkeys: str = ""
    """The path of OpenSM's guid2mkey."""
