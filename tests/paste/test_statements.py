import pytest

from ibdoctor.model.statements import Complaint, Remark
from tests.support import diagnosis_of

# For each kind: sentences that say it, then sentences that deny it, ask about it or advise it.
SENTENCES = {
    Complaint.CRASH: (
        ["The file server keeps rebooting under load.", "Two of our nodes crashed last week.", "We get a kernel panic every few days.", "The host resets by itself at night.", "The storage box (Rocky 8) resets under load."],
        ["The server has never crashed.", "I rebooted the node after the update.", "The driver restarts by itself.", "Could the node crash because of this?"],
    ),
    Complaint.HANG: (
        ["The job hangs after a minute.", "MPI jobs hang.", "All ranks are stuck in a barrier.", "The benchmark stalls at large sizes."],
        ["The job does not hang.", "If the job hangs, attach a debugger.", "The port is stuck in Initializing."],
    ),
    Complaint.SLOW: (
        ["Transfers are very slow here.", "We see poor bandwidth between racks.", "I only get about 24 Gb/s."],
        ["It is not slow at all.", "Is the link slow for you too?"],
    ),
    Complaint.NO_DEVICE: (
        ["The card is not detected after the upgrade.", "I cannot see the adapter in the guest.", "The ib0 interface is missing."],
        ["The card is detected at boot.", "Check if the card is not detected."],
    ),
    Complaint.LINK_DOWN: (
        ["The port stays down after a reboot.", "The link does not come up.", "There is no link on the new card."],
        ["The link is up on both ends.", "If the port is down, reseat the cable."],
    ),
    Complaint.DROPS: (
        ["The link keeps flapping at night.", "The port goes up and down.", "The connection randomly drops."],
        ["We see no packet loss.", "Please check whether the link flaps."],
    ),
    Complaint.UNREACHABLE: (
        ["I cannot ping the other node.", "The two hosts are unable to communicate.", "The mount fails over IPoIB."],
        ["I can ping the other node.", "If you cannot ping it, look at the routes."],
    ),
    Complaint.JOB_FAILS: (
        ["My job fails on two nodes.", "Training dies after an hour.", "With this build mpirun aborts at once."],
        ["No job fails on the old nodes.", "Your job may fail without it."],
    ),
    Complaint.ONE_DIRECTION: (
        ["It runs from b to a, but the reverse fails.", "The launch works in one direction only.", "Started on cn1, the same command just hangs.", "I can start it on cn1 to use cn2, but not the other way round.", "It works when I launch it from cn1, but hangs when I do so from cn2."],
        ["It fails in both directions.", "Does it work in one direction only?"],
    ),
    Remark.ONE_NODE: (
        ["Only one node has this problem.", "All but one of them come up.", "One of the new nodes cannot join."],
        ["It is not just one node.", "Try it with only one node."],
    ),
    Remark.ALL_NODES: (
        ["All twelve new nodes only reach SDR.", "The same happens on every node.", "Every node prints this warning.", "The whole new rack negotiates 10 Gb/s."],
        ["Not all nodes fail.", "Make sure that all nodes show the same.", "All nodes are running Rocky 9."],
    ),
    Remark.OTHERS_WORK: (
        ["The other nodes work without trouble.", "The rest of the rack is fine.", "Its twins have no problem."],
        ["The other nodes do not work either.", "Do the other nodes work?"],
    ),
    Remark.OTHERS_REACH: (
        ["The old nodes get FDR here.", "The other fifteen link at 100 Gb/s."],
        ["The other nodes do not reach EDR.", "The others should get EDR."],
    ),
    Remark.WORKING_HOST: (["We know that cn01 works.", "Here cn01 is the good one."], ["Sadly cn01 is not working.", "Check that cn01 works."]),
    Remark.FAILING_HOST: (["But cn02 does not work.", "Here cn02 is the broken one."], ["Now cn02 works.", "See if cn02 fails."]),
    Remark.SWAPPED: (
        ["I have already swapped the cable.", "We replaced the HCA twice.", "I tried another switch port."],
        ["I have not swapped the cable yet.", "You could try a different cable."],
    ),
    Remark.SPARE_PORT: (
        ["The second port is unused.", "One port shows as down, but it has never had a cable."],
        ["The second port is not unused.", "Is the other port unused?"],
    ),
    Remark.CABLE_PART: (
        ["The cables are MCP1650-V001E30 throughout.", "We bought MC2210130-002 cables, could that matter?"],
        ["We do not use MC2210130 cables.", "Should it be MC2206130 instead?"],
    ),
    Remark.ADAPTER_MODEL: (["The nodes have ConnectX-5 cards.", "We use an MCX653105A in each."], ["These are not ConnectX-5 cards.", "Would a ConnectX-5 be better?"]),
    Remark.SWITCH_MODEL: (["They hang off an SX6036.", "The switch is a QM8790."], ["We have no SX6036.", "Consider a QM8790 for that."]),
    Remark.SWITCH_SPEED: (["They go to an EDR switch.", "The switch supports only QDR."], ["It is not an EDR switch.", "You need an EDR switch."]),
    Remark.LINK_SPEED: (["The port only reaches SDR.", "It falls back to DDR."], ["It never falls back to DDR.", "It might link at SDR."]),
    Remark.KERNEL: (["We run 3.10.0-327.el7.x86_64 everywhere.", "Kernel: 5.15"], ["We no longer run 3.10.0-327.el7.x86_64.", "Please boot kernel 5.15."]),
    Remark.DISTRIBUTION: (["The server runs CentOS 6.10.", "OS: Scientific Linux 6"], ["It is not CentOS 6.", "I suggest RHEL 9."]),
    Remark.OPEN_MPI: (["We build with Open MPI 3.1.4.", "The module is openmpi/4.0.1 here."], ["We do not use Open MPI 3.1.4.", "Please try Open MPI 4.1.6."]),
    Remark.PARTITIONS: (["The fabric has two partitions.", "We have configured a storage partition."], ["We do not use partitions.", "Do you use partitions?"]),
    Remark.NFS_RDMA: (["We export home by NFS over RDMA.", "The fabric carries NFSoRDMA."], ["We do not use NFS over RDMA.", "Maybe NFS over RDMA is faster."]),
    Remark.MPI_JOB: (["I start it with mpirun.", "Jobs use both nodes."], ["There is no MPI here.", "Try to run it with mpirun."]),
    Remark.BACK_TO_BACK: (["The hosts are cabled back to back.", "There is no switch between them."], ["They are connected directly to the switch.", "You could connect them back to back."]),
    Remark.VENDOR_STACK: (["We installed MLNX_OFED 5.4 on it.", "The driver is MOFED 23.10 here."], ["We do not use OFED.", "Please install MLNX_OFED 4.9."]),
    Remark.KERNEL_UPDATED: (["It broke after a kernel update.", "We upgraded the OS last week."], ["I have not updated the kernel.", "Try updating the kernel."]),
    Remark.SECURE_BOOT: (["Secure Boot is enabled on it.", "The host boots with Secure Boot."], ["It runs with Secure Boot disabled.", "Check if Secure Boot is enabled."]),
    Remark.VIRTUAL_FUNCTION: (["The guest has an SR-IOV device.", "We pass a VF to the guest."], ["We do not use SR-IOV.", "Is this a virtual function?"]),
    Remark.MANAGER_RUNS: (["OpenSM is running on the head node.", "The switch runs the subnet manager."], ["OpenSM is not running.", "Make sure that OpenSM is running."]),
    Remark.CONTAINER: (["It runs in a Docker container.", "We see this inside the pod."], ["It does not run in a container.", "Are you in a container?"]),
    Remark.WANTS_ETHERNET: (["I want to use it as an Ethernet card.", "It is plugged into an Ethernet switch."], ["I do not want to use Ethernet.", "You need to use Ethernet."]),
    Remark.WANTS_INFINIBAND: (["I am trying to set up InfiniBand.", "It is cabled to our InfiniBand switch."], ["We do not need to use InfiniBand.", "Do you want to use InfiniBand?"]),
    Remark.DESCRIPTION: (["We put two new servers into the second rack last week and cabled them like the others."], ["Here it is."]),
    Remark.FAILURE: (["It fails at once.", "The program exits with an error.", "Since Monday it does not work."], ["It never fails here.", "If it fails, send the log."]),
    Remark.BATCH_SYSTEM: (["We submit it through Slurm.", "It runs as a batch job."], ["We run it without Slurm.", "Try it under PBS."]),
    Remark.GPU: (["Each node has eight GPUs.", "This is an H100 system."], ["There is no GPU in it.", "Do you use CUDA?"]),
    Remark.TCP_WORKS: (["Over TCP the export is fine.", "It works with plain Ethernet."], ["Over TCP it does not work either.", "Check that it works over TCP."]),
    Remark.STOCK_OPENSM: (["We run the stock OpenSM.", "The manager is opensm from the distribution."], ["We do not run the stock OpenSM.", "Try the upstream OpenSM."]),
    Remark.NDR_FABRIC: (["This is an NDR fabric.", "The switches are Quantum-2 ones."], ["We have no NDR here.", "Would NDR be faster?"]),
    Remark.NOT_LOADED: (["The ib_umad module is not loaded.", "I ran it without loading ib_ipoib."], ["The ib_umad module is loaded.", "Check if ib_umad is not loaded."]),
    Remark.NO_FIREWALL: (["There is no firewall on them.", "We have disabled the firewall."], ["I have not disabled the firewall.", "Make sure that the firewall is off."]),
    Remark.PERFORMANCE: (["The bandwidth surprises me.", "We measure 52 Gbit here."], ["This is not about bandwidth.", "You should measure the latency."]),
    Remark.HAS_INFINIBAND: (["The cluster has InfiniBand.", "The nodes have RDMA cards."], ["The cluster has no InfiniBand.", "Do you have InfiniBand?"]),
    Remark.NO_INFINIBAND: (["I run this on my laptop.", "We do not have any InfiniBand."], ["We have InfiniBand here.", "Try it on a laptop."]),
    Remark.SEVERAL_NODES: (["The job uses two GPU nodes.", "This is a multi-node run."], ["It is not a multi-node run.", "Please try it on two nodes."]),
    Remark.TWO_GROUPS: (["It only fails between racks.", "Within a rack all is well."], ["We never run between racks.", "Does it fail between racks?"]),
    Remark.STARTED_ON: (["I start the job on cn1.", "When I sit on cn2 it is the same."], ["I never start it on cn1.", "Try to launch it from cn2."]),
    Remark.UNLIMITED_IN_THE_JOB: (["The container has --ulimit memlock=-1 set.", "The limit is unlimited inside the job."], ["It is not unlimited in the job.", "You need memlock=-1 there."]),
}  # fmt: skip


def cases(column):
    return [(kind, sentence) for kind, sentences in SENTENCES.items() for sentence in sentences[column]]


def test_every_kind_has_sentences():
    assert SENTENCES.keys() == {*Complaint, *Remark}


@pytest.mark.parametrize(("kind", "sentence"), cases(0))
def test_paraphrases_are_recognised(kind, sentence):
    assert diagnosis_of(sentence).cluster.said(kind)


@pytest.mark.parametrize(("kind", "sentence"), cases(1))
def test_denials_questions_and_advice_are_not(kind, sentence):
    assert not diagnosis_of(sentence).cluster.said(kind)


def test_a_wrapped_sentence_is_quoted_at_the_line_of_its_statement():
    said = diagnosis_of(
        "We moved the machine to another rack and since then the file", "server keeps rebooting."
    ).cluster.said(Complaint.CRASH)
    assert said.quote.line == 2


def test_a_library_s_help_text_is_not_the_author_speaking():
    rule = "-" * 74
    assert not diagnosis_of(rule, "The job hangs when this is the case.", rule).cluster.statements


def test_nor_is_a_known_message():
    assert not diagnosis_of("At least one pair of MPI processes are unable to reach each other").cluster.statements


def test_a_description_alone_proves_nothing():
    diagnosis = diagnosis_of("Our CentOS 6.9 server keeps crashing. It serves NFS over RDMA. The cables are MC2210130.")
    assert {each.confidence.value for each in diagnosis.findings} == {"possible", "likely"}


@pytest.mark.parametrize(
    "printed",
    [
        "LnkCap:\tPort #3, Speed 8GT/s, Width x8, ASPM L1, Exit Latency L0s unlimited, L1 unlimited, Surprise Down",
        "# Number of failing polls of the remote SM that it takes to declare it dead, and to take over from it",
        "mlx5_core 0000:5e:00.0: Rate limit: 127 rates are supported, and the range is 0Mbps to 97656Mbps",
        "algo throughput: 96488131490.3540 bps, 96.4881 Gbps",
    ],
)
def test_nor_is_output_that_has_a_few_words(printed):
    assert not diagnosis_of(printed).cluster.statements
