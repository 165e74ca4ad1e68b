import pytest
from markdown_it import MarkdownIt

from ibdoctor import diagnose, diagnose_text, render
from ibdoctor.model.frames import frame
from tests.reports import examples
from tests.support import ROOT

SLOW_LINK = (ROOT / "examples/slow-link.txt").read_text()
DEVINFO = """
[root@gpu14 ~]# ibv_devinfo
hca_id: mlx5_0
    fw_ver: 16.35.3006
    board_id: MT_0000000010
"""


def section(report, title):
    return report.partition(f"## {title}\n")[2].partition("\n## ")[0]


def test_a_request_has_the_verdict_the_evidence_and_the_hardware():
    diagnosis = diagnose(ROOT / "examples/slow-link.txt")
    report = render(diagnosis, "markdown")
    assert diagnosis.findings[0].title in report.splitlines()[0]
    assert any(line.startswith("> 10 ") and "56 Gb/sec (4X FDR)" in line for line in report.splitlines())
    assert "| gpu14 | `mlx5_0` | ConnectX-5 |" in section(report, "Hardware and software")


def test_it_says_what_a_vendor_will_ask_until_that_is_known():
    before, after = (render(diagnose_text(text), "markdown") for text in (SLOW_LINK, SLOW_LINK + DEVINFO))
    assert "`ibv_devinfo`" in section(before, "Not yet known")
    assert "`ibv_devinfo`" not in section(after, "Not yet known")
    assert "| `MT_0000000010` | 16.35.3006 |" in after
    assert "vmcore" not in after


def test_nodes_that_are_alike_share_a_row_and_the_odd_ones_are_listed(tmp_path):
    report = render(diagnose_text("".join(map(examples.collected, examples.nodes(tmp_path, 5)))), "markdown")
    assert "| `vega[01,04-05]` | `mlx5_0` | ConnectX-6 |" in report
    assert "| 20.31.1014 | 20.39.1002 on 4 nodes |" in section(report, "Differences among `vega[01-05]`")


def test_a_command_within_a_sentence_is_one_piece_of_code():
    report = render(diagnose_text("CA 'mlx5_0'\nPort 1:\nState: Initializing\nPhysical state: LinkUp"), "markdown")
    assert " `systemctl enable --now opensm` " in report


@pytest.mark.parametrize(
    "description",
    [
        examples.MARKUP,
        "![x](http://evil.test/x)",
        "```<b>x</b>",
        "`[a](b)",
        "x|y|<i>z</i>",
        "\\`<u>",
        "`a`<u>",
        "\\`a`",
    ],
)
def test_a_node_description_stays_text(description):
    """The name comes in a frame, since backticks are cleaned from a paste."""
    capture = frame("node001", "ibnetdiscover", 0, examples.hostile_fabric(description))
    report = render(diagnose_text(capture), "markdown")
    blocks = MarkdownIt().enable("table").parse(report)
    inline = [child for block in blocks for child in block.children or ()]
    assert "html_block" not in {block.type for block in blocks}
    assert {each.type for each in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert any(description in each.content for each in inline if each.type == "code_inline")
