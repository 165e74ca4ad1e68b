"""What people say in sentences. It guides the ranking, and proves nothing."""

from enum import Enum

from ibdoctor.model.evidence import Quote, Value


class Complaint(Enum):
    CRASH = "crash"
    HANG = "hang"
    SLOW = "slow"
    NO_DEVICE = "no-device"
    LINK_DOWN = "link-down"
    DROPS = "drops"
    UNREACHABLE = "unreachable"
    JOB_FAILS = "job-fails"
    ONE_DIRECTION = "one-direction"


class Remark(Enum):
    ONE_NODE = "one-node"
    ALL_NODES = "all-nodes"
    OTHERS_WORK = "others-work"
    OTHERS_REACH = "others-reach"
    WORKING_HOST = "working-host"
    FAILING_HOST = "failing-host"
    SWAPPED = "swapped"
    SPARE_PORT = "spare-port"
    CABLE_PART = "cable-part"
    ADAPTER_MODEL = "adapter-model"
    SWITCH_MODEL = "switch-model"
    SWITCH_SPEED = "switch-speed"
    LINK_SPEED = "link-speed"
    KERNEL = "kernel"
    DISTRIBUTION = "distribution"
    OPEN_MPI = "open-mpi"
    PARTITIONS = "partitions"
    NFS_RDMA = "nfs-rdma"
    MPI_JOB = "mpi-job"
    BACK_TO_BACK = "back-to-back"
    VENDOR_STACK = "vendor-stack"
    KERNEL_UPDATED = "kernel-updated"
    SECURE_BOOT = "secure-boot"
    VIRTUAL_FUNCTION = "virtual-function"
    MANAGER_RUNS = "manager-runs"
    CONTAINER = "container"
    WANTS_ETHERNET = "wants-ethernet"
    WANTS_INFINIBAND = "wants-infiniband"
    DESCRIPTION = "description"
    """The author has written at some length, whatever about."""
    FAILURE = "failure"
    """Something fails, and the words do not say how."""
    BATCH_SYSTEM = "batch-system"
    GPU = "gpu"
    TCP_WORKS = "tcp-works"
    STOCK_OPENSM = "stock-opensm"
    NDR_FABRIC = "ndr-fabric"
    NOT_LOADED = "not-loaded"
    NO_FIREWALL = "no-firewall"
    PERFORMANCE = "performance"
    """Speed is the subject, whether or not the words say that it is poor."""
    HAS_INFINIBAND = "has-infiniband"
    NO_INFINIBAND = "no-infiniband"
    SEVERAL_NODES = "several-nodes"
    TWO_GROUPS = "two-groups"
    STARTED_ON = "started-on"
    UNLIMITED_IN_THE_JOB = "unlimited-in-the-job"


class Statement(Value, frozen=True):
    kind: Complaint | Remark
    quote: Quote
    value: str = ""


def kind_named(name: str) -> Complaint | Remark:
    return Complaint(name) if name in {each.value for each in Complaint} else Remark(name)
