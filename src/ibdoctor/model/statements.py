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


class Statement(Value, frozen=True):
    kind: Complaint | Remark
    quote: Quote
    value: str = ""
