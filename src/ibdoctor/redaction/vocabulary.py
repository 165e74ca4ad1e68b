"""Words that can stand where a name does and identify nobody. Replacing them would garble the tools' own output."""

import re

_WORDS = """
    active adapter admin administrator all and any are bad base bin board boot bridge build builder cable card centos
    client cluster com command compute container core corp cpu cuda daemon data debian debug default dev device
    disabled docker down driver edu end error ethernet example failed false fedora file for from front gateway git
    good gov gpu guest hca head home host hostname hosts hpc hpcx ibdoctor infiniband info init intel internal
    intranet ipoib job kernel lan leaf lib lid link linux local localdomain localhost log login lustre machine main
    manager master mellanox memory mockbuild module mpi mpirun name nccl net network new nfs nobody node nodes none
    not null nvidia ofed old one ompi open openib openmpi opensm opt org other path pci peer polling port psm quantum
    rank rate rdma redhat remote rhel rocky root run rxe server service share shared slave slots slurm slurmd software
    speed spine src srun standby state status storage suse switch switchx sys system systemd tcp test the this time
    tmp true ubuntu ucx unknown user username usr verbs version warn warning with work worker
"""
_ORDINARY_WORDS = frozenset(_WORDS.split())
_DEVICE = re.compile(
    r"(?:ib|eth|em|bond|br|vlan|hfi|qib|rxe|siw|uverbs|umad|issm|port|lane|md|sha|ext|nfsv|ipv|x|v|python|mthca|"
    r"irdma|psm|docker|virbr|nvme|scsi|ata|usb|tty|pts|step|rank|ucx|o2ib|tcp|if|pmi|pmix|inet|cuda|gcc|gen|el|"
    r"rhel|sles|centos|ubuntu|rocky|debian|cx|connectx-?|hca-|hdr|edr|fdr|ndr|dimm|loop|dm-|raid|vf|pf|p\d+p|"
    r"mt|sx|qm|mqm)\d[\d.]*"
    r"|(?:mlx\d|hfi1_|ib[psoP]\d|en[psoPx]\d|roce[ps]\d|veth|ib\d\.|x86|aarch64|ppc64|ip6-|localhost|openmpi-|lib).*"
    r"|0x.*|nfs4|k?o2ib(?:lnd)?|i40e|i40iw|e1000e?|tg3|bnx2x?|cxgb4|i8042|i2c|mpi4py|mpt3sas|ob1|mvapich2|"
    r"ibdev2netdev|ibdiagnet2"
    r"|.*\.(?:so|c|cc|cpp|h|py|sh|ko|log|conf|txt|out|service|socket|slice|target)(?:\.\d+)*",
    re.IGNORECASE,
)
_PUBLIC_DOMAIN = re.compile(
    r"(?:[a-z.]*\.)?(?:nvidia|mellanox|github|githubusercontent|gitlab|redhat|ubuntu|debian|centos|suse|kernel|intel|amd|"
    r"dell|hpe|lenovo|microsoft|open-mpi|openucx|openfabrics|schedmd|pytorch|readthedocs|lustre|whamcloud|gnu)"
    r"\.(?:com|org|net|io)\.?",
    re.IGNORECASE,
)


def is_ordinary_word(word: str) -> bool:
    return word.lower() in _ORDINARY_WORDS or (len(word) < 3 and word.isalpha())


def is_device(word: str) -> bool:
    """Also a driver, a file or a product."""
    return bool(_DEVICE.fullmatch(word))


def is_public_domain(name: str) -> bool:
    return bool(_PUBLIC_DOMAIN.fullmatch(name))
