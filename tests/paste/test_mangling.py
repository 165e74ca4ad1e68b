import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibdoctor import diagnose_text
from tests.paste.reports import REPORTS, each_line
from tests.support import faults, fires

MANGLINGS = {
    "indentation lost": lambda text: "".join(" ".join(line.split()) + "\n" for line in text.splitlines()),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "curly quotes": lambda text: text.replace(" '", " \u2018").replace("'", "\u2019"),
    "empty rows": lambda text: text.replace("\n", "\n\n"),
    "colour codes": lambda text: "".join(f"\x1b[01;32m{line}\x1b[0m\n" for line in text.splitlines()),
    "fenced": lambda text: f"```console\n{text}```\n",
    "a title": lambda text: f"Re: InfiniBand trouble\n\n{text}",
    "indented": lambda text: each_line("    ", text),
    "quoted": lambda text: each_line("> ", text),
    "quoted twice": lambda text: each_line(">> ", text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
}


@given(st.sampled_from(sorted(REPORTS)), st.lists(st.sampled_from(sorted(MANGLINGS)), max_size=5, unique=True))
def test_mangling_leaves_the_first_finding_unchanged(expected, manglings):
    text = REPORTS[expected]
    for name in manglings:
        text = MANGLINGS[name](text)
    assert faults(diagnose_text(text))[:1] == [expected]


@pytest.mark.parametrize("expected", REPORTS)
@pytest.mark.parametrize("prefix", ["cn31: ", "> cn31: ", "3: ", "[1,3]<stdout>:"])
def test_a_prefix_on_every_line_changes_nothing(expected, prefix):
    assert faults(diagnose_text(each_line(prefix, REPORTS[expected])))[:1] == [expected]


JOIN = "ib0: multicast join failed for ff12:401b:ffff:0000:0000:0000:ffff:ffff, status -22"


@pytest.mark.parametrize(
    ("prefix", "hosts"),
    [
        ("[  236.874404] ", ()),
        ("[Tue Mar  4 10:00:01 2025] ", ()),
        ("<4>[  236.874404][ T1234] ", ()),
        ("4,1822,236874404,-;", ()),
        ("kern  :warn  : 2025-03-04T10:00:01,345059+00:00 ", ()),
        ("Mar  4 10:00:01 cn07 kernel: [  236.874404] ", ("cn07",)),
        ("Mar 04 10:00:01 storage kernel: ", ("storage",)),
        ("2025-03-04T10:00:01.123456+01:00 cn07 kernel: ", ("cn07",)),
        ("cn07: [  236.874404] ", ("cn07",)),
        ("> > cn07: Mar  4 10:00:01 cn07 kernel: ", ("cn07",)),
    ],
)
def test_stacked_log_prefixes(prefix, hosts):
    found = fires("ipoib.join-refused", prefix + JOIN)
    assert found.hosts == hosts
    assert found.subjects[0].places[0].interface == "ib0"


@pytest.mark.parametrize("width", [50, 60, 72, 80])
def test_a_message_wrapped_by_a_mail_client(width):
    wrapped = textwrap.fill(
        f"Mar  4 10:00:01 cn07 kernel: {JOIN}", width, break_on_hyphens=False, break_long_words=False
    )
    assert fires("ipoib.join-refused", each_line("> ", wrapped)).hosts == ("cn07",)


@pytest.mark.parametrize("text", [f"The log says `{JOIN}` again and again.", f'It prints "{JOIN}".', JOIN.upper()])
def test_a_message_inside_a_sentence_or_in_capitals(text):
    fires("ipoib.join-refused", text)
