import pytest

from tests.jobs.outputs import JOB_FAILS, SLOW, ibstat, ompi_info, on, ucx
from tests.support import comes_first, diagnosis_of, faults, fires, silent

NO_TRANSPORT, UNSUPPORTED = "mpi.no-ib-transport", "mpi.openib-unsupported"
BASICS = ("btl:self", "btl:tcp", "pml:ob1")
UNKNOWN_PART = """\
WARNING: No preset parameters were found for the device that Open MPI
detected:

  Local host:            cn1
  Device name:           mlx5_0
  Device vendor ID:      0x02c9
  Device vendor part ID: 4129
"""
SKIPPED = "By default, for Open MPI 4.0 and later, infiniband ports on a device\nare not used by default."
TCP_ONLY = "$ ucx_info -d | grep Transport\n#      Transport: self\n#      Transport: tcp\n#      Transport: posix"
NOT_AVAILABLE = ucx(
    "cn1", "network device 'mlx5_0:1' is not available, please use one or more of: 'eth0'(tcp), 'lo'(tcp)", "WARN "
)
PMI_TYPES = "$ srun --mpi=list\nsrun: MPI types are...\nsrun: none\nsrun: pmi2\n"


@pytest.mark.parametrize(
    ("version", "components", "check"),
    [
        ("4.1.5", ("btl:openib",), comes_first),
        ("5.0.3", (), comes_first),
        ("2.1.6", (), comes_first),
        ("3.1.6", ("btl:openib",), silent),
        ("4.1.5", ("pml:ucx",), silent),
        ("1.10.7", ("mtl:psm",), silent),
    ],
)
def test_a_build_needs_a_transport(version, components, check):
    check(NO_TRANSPORT, SLOW, ompi_info(version, *BASICS, *components))


@pytest.mark.parametrize(
    "allowed",
    [
        "$ mpirun --mca btl_openib_allow_ib true ./app",
        "export OMPI_MCA_btl_openib_allow_ib=1",
        "btl_openib_allow_ib = 1",
    ],
)
def test_openib_that_is_allowed_is_a_transport(allowed):
    silent(NO_TRANSPORT, SLOW, allowed, ompi_info("4.1.5", *BASICS, "btl:openib"))


@pytest.mark.parametrize(
    ("build", "check"),
    [
        ("openmpi@4.1.2 fabrics=verbs", fires),
        ("openmpi@4.1.2 fabrics=ucx", silent),
        ("openmpi@3.1.6 fabrics=verbs", silent),
        ("Open MPI: 4.1.2\nConfigure command line: '--prefix=/opt/o' '--without-ucx'", fires),
        ("Open MPI: 4.1.2\nConfigure command line: '--with-psm2' '--without-ucx'", silent),
    ],
)
def test_build_specs(build, check):
    check(NO_TRANSPORT, SLOW, build)


@pytest.mark.parametrize(
    ("version", "model", "check"),
    [("3.1.3", "MT4123", fires), ("3.1.6", "MT4123", silent), ("3.1.6", "MT4129", fires), ("2.1.1", "MT4115", silent)],
)
def test_openib_against_the_adapter_generation(version, model, check):
    check(UNSUPPORTED, SLOW, ibstat(model=model), ompi_info(version, *BASICS, "btl:openib"))


def test_openib_warnings_matter_without_ucx():
    assert "4129" in comes_first(UNSUPPORTED, UNKNOWN_PART).summary
    comes_first(NO_TRANSPORT, SLOW, SKIPPED)
    silent("mpi.openib-noise", SKIPPED)


@pytest.mark.parametrize("warning", [UNKNOWN_PART, SKIPPED])
@pytest.mark.parametrize(
    "with_ucx", ["$ mpirun --mca pml ucx ./app", ompi_info("4.0.2", *BASICS, "btl:openib", "pml:ucx")]
)
def test_openib_warnings_are_noise_beside_ucx(warning, with_ucx):
    fires("mpi.openib-noise", with_ucx, "$ mpirun ./app", warning)
    assert not faults(diagnosis_of(with_ucx, "$ mpirun ./app", warning))


@pytest.mark.parametrize(("version", "check"), [("4.1.5", fires), ("3.1.6", silent)])
def test_a_script_that_demands_openib(version, check):
    check(UNSUPPORTED, JOB_FAILS, f"mpirun (Open MPI) {version}", "$ mpirun --mca btl openib,self ./app")


def test_ranks_with_no_common_transport():
    comes_first(
        NO_TRANSPORT,
        "At least one pair of MPI processes are unable to reach each other for\n  BTLs attempted: self vader",
    )


@pytest.mark.parametrize(("last", "check"), [("ob1", comes_first), ("ucx", silent)])
def test_ranks_must_choose_one_layer(last, check):
    check(
        "mpi.pml-mismatch",
        *(f"[cn{n}:4411] selected {pml} best priority 20" for n, pml in enumerate(("ucx", "ucx", last))),
    )


@pytest.mark.parametrize(
    ("setting", "check"),
    [
        ("UCX_TLS=tcp,sm", fires),
        ("I_MPI_FABRICS=shm:tcp", fires),
        ("UCX_TLS=rc,tcp", silent),
        ("OMPI_MCA_btl=^tcp", silent),
    ],
)
def test_settings_that_leave_only_tcp(setting, check):
    check("mpi.tcp-fallback", SLOW, f"export {setting}")


@pytest.mark.parametrize(("provider", "check"), [("tcp;ofi_rxm", comes_first), ("psm3", comes_first), ("mlx", silent)])
def test_the_provider_must_fit_the_adapter(provider, check):
    check("ofi.wrong-provider", SLOW, f"[0] MPI startup(): libfabric provider: {provider}", ibstat())


@pytest.mark.parametrize(("provider", "check"), [("mlx", fires), ("verbs", silent)])
def test_the_provider_must_exist(provider, check):
    check(
        "ofi.wrong-provider",
        f"export FI_PROVIDER={provider}",
        "$ fi_info -l\nverbs:\n    version: 116.0\ntcp:\n    version: 116.0",
    )


@pytest.mark.parametrize(
    ("asked", "other_side", "check"),
    [
        ("pmix", PMI_TYPES, fires),
        ("pmi2", PMI_TYPES, silent),
        ("pmi2", "mpirun (Open MPI) 5.0.3", fires),
        ("pmi2", "openmpi@4.1.2~pmi fabrics=ucx", fires),
        ("pmi2", "openmpi@4.1.2+pmi fabrics=ucx", silent),
    ],
)
def test_pmi_against_srun(asked, other_side, check):
    check("mpi.pmi-mismatch", f"$ srun --mpi={asked} ./app", other_side)


@pytest.mark.parametrize(("version", "check"), [("3.1.6", fires), ("4.1.5", silent)])
def test_builds_across_nodes(version, check):
    nodes = (on(f"cn{n}", "mpirun --version", f"mpirun (Open MPI) {each}") for n, each in enumerate(("4.1.5", version)))
    check("mpi.version-mismatch", JOB_FAILS, *nodes)


def test_ucx_without_verbs():
    comes_first("ucx.no-verbs", ibstat(), TCP_ONLY, confidence="likely")
    comes_first(
        "ucx.no-verbs", "$ ucx_info -v\n# UCT version=1.12.1 revision dc92435\n# configured with: --without-verbs"
    )
    silent("ucx.no-verbs", ibstat(), TCP_ONLY + "\n#      Transport: rc_verbs")
    silent("ucx.no-verbs", ibstat(state="Down"), TCP_ONLY)


def test_a_device_that_ucx_lacks_is_explained_by_its_port():
    comes_first("ucx.device-unavailable", NOT_AVAILABLE)
    comes_first("ucx.no-verbs", NOT_AVAILABLE, on("cn1", "ibstat", ibstat()))


@pytest.mark.parametrize(("device", "check"), [("mlx5_2:1", fires), ("mlx5_0:1", silent), ("eth0", silent)])
def test_ucx_net_devices_must_exist(device, check):
    check("ucx.device-unavailable", JOB_FAILS, f"export UCX_NET_DEVICES={device}", "$ ibstat", ibstat())


def test_a_transport_list_that_reaches_no_peer():
    error = ucx("cn1", "no active messages transport to cn2:4411: self/memory - Destination is unreachable")
    comes_first("ucx.device-unavailable", "export UCX_TLS=sm,self", error, confidence="likely")


@pytest.mark.parametrize(("layer", "check"), [("RoCE", comes_first), ("IB", silent)])
def test_ucx_times_out_on_an_ethernet_port(layer, check):
    error = f"[cn1:77:0:77] ib_mlx5_log.c:171  Transport retry count exceeded on mlx5_2:1/{layer} (synd 0x15 vend 0x81 hw_synd 0/0)"
    check("ucx.wrong-device", error, on("cn1", "ibstat", ibstat()))


@pytest.mark.parametrize(("version", "check"), [("1.9.0", fires), ("1.14.0", silent)])
def test_ucx_older_than_the_adapter(version, check):
    check("ucx.version", JOB_FAILS, f"# UCT version={version} revision 1", ibstat(model="MT4129"))


@pytest.mark.parametrize(("second", "check"), [("self", comes_first), ("uct", silent)])
def test_a_listing_of_btls_alone(second, check):
    listing = ompi_info("4.1.1", "btl:tcp", f"btl:{second}").replace("$ ompi_info", "$ ompi_info | grep btl")
    check(NO_TRANSPORT, SLOW, listing)


@pytest.mark.parametrize(("manager", "confidence"), [("SM lid: 9", "likely"), ("SM lid: 1", "possible")])
def test_the_default_prefix_on_two_fabrics(manager, confidence):
    ports = ibstat(), ibstat("mlx5_1").replace("SM lid: 1", manager)
    fires(
        "subnet.default-prefix",
        "default subnet GID prefix was detected on more than one",
        *ports,
        confidence=confidence,
    )
