import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from ibdoctor import Verdict, diagnose
from ibdoctor.model import limits
from tests.paste.reports import ibstatus
from tests.support import faults, finding

NOISE = "Mar  4 10:00:00 cn01 systemd[1]: Started Session 17 of user ops.\n"
FAULT = "Mar  4 10:00:01 cn07 kernel: ib0.8003: P_Key 0x8003 is not found\n"
NOT_MEMBER = "partition.not-member"
NARROW = ibstatus("0c42:a103:00bb:0020", "25 Gb/sec (1X EDR)")


def tar(members, mode="w"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def diagnose_bytes(*contents):
        paths = [tmp_path / f"input{n}" for n in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return diagnose(*paths)

    return diagnose_bytes


def refusals(diagnosis):
    return " ".join(gap.because for gap in diagnosis.not_checked if gap.requested)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lzma.compress,
        bz2.compress,
        lambda data: bz2.compress(data, 3),
        lambda data: tar({"a/messages": data}),
        lambda data: tar({"a/messages.gz": gzip.compress(data)}, "w:xz"),
        lambda data: zipped({"a/": b"", "a/messages": data}),
        lambda data: tar({"inner.zip": zipped({"messages": data})}, "w:gz"),
    ],
)
def test_compressed_and_archived_logs(read, pack):
    found = finding(read(pack((NOISE * 3 + FAULT).encode())), NOT_MEMBER)
    assert (found.hosts, found.evidence[0].line) == (("cn07",), 4)


@pytest.mark.parametrize(
    "text", [(NOISE + FAULT).replace("\n", "\r"), "\0" * 5000 + NOISE + FAULT, "\ufeff" + NOISE + FAULT]
)
def test_bare_carriage_returns_leading_nuls_and_a_byte_order_mark(read, text):
    assert finding(read(text.encode()), NOT_MEMBER).evidence[0].line == 2


def test_a_long_log_keeps_line_numbers_and_counts_repeats(read):
    repeats = "".join(FAULT.replace("10:00:01", f"11:{n // 60 % 60:02}:{n % 60:02}") for n in range(40_000))
    diagnosis = read((NOISE * 50_000 + repeats + NOISE * 100).encode())
    (found,) = diagnosis.findings
    assert (found.count, found.evidence[0].line) == (40_000, 50_001)


def test_tool_output_is_found_anywhere_in_a_long_text(read):
    before = limits.PASTE_BYTES // len(NOISE) - 2
    found = finding(
        read((NOISE * before + "[root@cn02 ~]# ibstatus\n" + NARROW + NOISE * 20_000).encode()), "link.width-degraded"
    )
    assert (found.hosts, found.evidence[0].line) == (("cn02",), before + 8)


@pytest.mark.parametrize("filler", [0, 40_000])
def test_a_fault_of_an_earlier_boot_is_past(read, filler):
    boot = "Mar  4 12:00:00 cn07 kernel: Linux version 5.14.0-427.el9.x86_64 (build@host) #1 SMP\n"
    assert finding(read((FAULT + NOISE * filler + boot).encode()), NOT_MEMBER).past
    assert not finding(read((FAULT + NOISE * filler + boot + FAULT.replace("10:", "13:")).encode()), NOT_MEMBER).past


def test_bundles_are_hosts(read):
    sos = "sosreport-cn01-2025-03-04-abcdefg"
    snapshot = "sysinfo-snapshot-v3.7.9-cn02-20250304-101500"
    diagnosis = read(
        tar(
            {
                f"{sos}/sos_commands/infiniband/ibstatus": ibstatus().encode(),
                f"{sos}/usr/share/doc/notes": FAULT.encode(),
            },
            "w:xz",
        ),
        tar({f"{snapshot}/commands_txt_output/ibstatus.txt": f"Invoked Command: ibstatus\n{NARROW}".encode()}, "w:gz"),
    )
    assert [host.name for host in diagnosis.cluster.hosts] == ["cn01", "cn02"]
    assert finding(diagnosis, "link.width-degraded").hosts == ("cn02",)
    assert NOT_MEMBER not in faults(diagnosis)


@pytest.mark.parametrize(
    ("label", "host"),
    [("gpu-07", "gpu-07"), ("gpu-07-01234567", "gpu-07"), ("cn1.01234567", "cn1"), ("c-1-2", "c-1-2")],
)
def test_a_bundle_s_host_keeps_its_own_number(read, label, host):
    bundle = tar({f"sosreport-{label}-2025-03-04-abcdefg/sos_commands/infiniband/ibstatus": NARROW.encode()}, "w:gz")
    assert finding(read(bundle), "link.width-degraded").hosts == (host,)


def test_a_folder_is_read_without_following_its_links(tmp_path):
    (tmp_path / "outside").write_text(NARROW)
    (tmp_path / "bundle/logs").mkdir(parents=True)
    (tmp_path / "bundle/logs/messages").write_text(FAULT)
    (tmp_path / "bundle/core").write_bytes(b"\x7fELF\0\0")
    (tmp_path / "bundle/link").symlink_to(tmp_path / "outside")
    diagnosis = diagnose(tmp_path / "bundle")
    assert (faults(diagnosis), refusals(diagnosis)) == ([NOT_MEMBER], "")


def test_odd_members_touch_nothing(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    diagnosis = read(tar({"../escape": FAULT.encode(), f"{tmp_path}/absolute": b"x", "link": "/etc/hosts"}))
    assert faults(diagnosis) == [NOT_MEMBER]
    assert [path.name for path in tmp_path.iterdir()] == ["input0"]
    assert not (tmp_path.parent / "escape").exists()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, lambda data: tar({"m": data}, "w:gz"), lambda data: tar({"m": data})]
)
def test_a_truncated_archive_gives_what_came_before_and_says_so(read, pack):
    packed = pack((FAULT + "".join(f"{n * 7919 % 100003} {NOISE}" for n in range(5000))).encode())
    diagnosis = read(packed[: len(packed) * 2 // 3])
    assert faults(diagnosis) == [NOT_MEMBER]
    assert "cut off" in refusals(diagnosis)


def test_an_archive_cut_between_members_says_so(read):
    assert "cut off" in refusals(read(tar({"a": FAULT.encode(), "b": FAULT.encode()})[:1100]))


def test_one_damaged_member_does_not_cost_the_others(read):
    diagnosis = read(tar({"a.gz": b"\x1f\x8b" + b"junk" * 20, "b": FAULT.encode()}))
    assert faults(diagnosis) == [NOT_MEMBER]
    assert [gap.what.rpartition("/")[2] for gap in diagnosis.not_checked if gap.requested] == ["a.gz"]


def test_an_overlong_line_does_not_cost_the_lines_after_it(read):
    diagnosis = read((NOISE + "x" * 3 * limits.LINE_BYTES + "\n" + FAULT).encode())
    assert finding(diagnosis, NOT_MEMBER).evidence[0].line == 3
    assert "limit" in refusals(diagnosis)


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("FILE_BYTES", 10, FAULT.encode()),
        ("ARCHIVE_MEMBERS", 2, tar(dict.fromkeys("abc", b"x"))),
        ("ARCHIVE_DEPTH", 1, tar({"a": tar({"b": FAULT.encode()})})),
        ("TAR_HEADER_BYTES", 100_000, tar({"a" * 200_000: b"x"})),
        ("EXPANSION_GRACE_BYTES", 0, bz2.compress(b"\n" * 20_000_000)),
        ("ZIP_IN_ARCHIVE_BYTES", 10, tar({"a": zipped({"b": FAULT.encode()})})),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_each_limit_is_named_when_passed(read, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    diagnosis = read(content)
    assert "limit" in refusals(diagnosis)
    assert diagnosis.verdict is Verdict.UNDECIDED


def test_a_bug_in_one_reader_or_check_is_reported_and_costs_nothing_else(read, monkeypatch):
    def broken(*_):
        raise ZeroDivisionError

    monkeypatch.setattr("ibdoctor.readers.node.ibstatus.stanzas", broken)
    monkeypatch.setattr("ibdoctor.checks.node.crashes.Complaint", None)
    diagnosis = read((NARROW + FAULT).encode())
    assert faults(diagnosis) == [NOT_MEMBER]
    assert "ZeroDivisionError" in refusals(diagnosis)
    assert "AttributeError" in refusals(diagnosis)
