import pytest

from ibdoctor import InputError, load_site
from tests.support import diagnosis_of, faults

RULES = """\
[finding."site.bad-riser"]
title = "A riser of the recalled batch"
severity = "error"
meaning = "These risers drop lanes."
fix = "Ask for a new riser."

[[signature]]
text = "riser check failed"
pattern = 'failed in slot (?P<slot>\\d+)'
shows = "site.bad-riser"
says = "The riser in slot {slot} failed."

[[ignore]]
id = "partition.not-member"
hosts = "test[1-2]"
reason = "test nodes are outside the storage partition"
"""


@pytest.fixture
def site_from(tmp_path):
    def load(text):
        (tmp_path / "site.toml").write_text(text)
        return load_site(tmp_path / "site.toml")

    return load


def test_a_site_s_own_signature_and_finding(site_from):
    (found,) = diagnosis_of("cn01: riser check failed in slot 4", site=site_from(RULES)).findings
    assert (found.id, found.summary) == ("site.bad-riser", "cn01: The riser in slot 4 failed.")


@pytest.mark.parametrize(("host", "expected", "ignored"), [("test2", [], 1), ("cn01", ["partition.not-member"], 0)])
def test_ignoring_holds_only_for_its_hosts(site_from, host, expected, ignored):
    diagnosis = diagnosis_of(f"{host}: ib0.8003: P_Key 0x8003 is not found", site=site_from(RULES))
    assert (faults(diagnosis), len(diagnosis.ignored)) == (expected, ignored)


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ('severity = "error"', 'severity = "grave"', 3),
        ("text =", "txet =", 8),
        ("(?P<slot>", "(?P<slot", 9),
        ('shows = "site.bad-riser"', 'shows = "site.riser"', 10),
        ("[[ignore]]", "[[ignore]", 13),
        ("[[ignore]]", "[[ignor]]", 13),
        ("not-member", "not-a-member", 14),
        ("test[1-2]", "test[1-", 15),
        ("test[1-2]", "test1!test1", 15),
        ("test[1-2]", "@no-such-group", 15),
        ('shows = "site.bad-riser"', 'allows = ["site.riser"]', 10),
        ('reason = "test', '# "test', 13),
    ],
)
def test_a_mistake_is_refused_with_its_line(site_from, right, wrong, line):
    with pytest.raises(InputError, match=rf"line {line}\b"):
        site_from(RULES.replace(right, wrong))


def test_a_mistake_in_a_later_table_gets_that_table_s_line(site_from):
    with pytest.raises(InputError, match="line 19:"):
        site_from(RULES + '\n[[ignore]]\nid = "nonsense"\nreason = "x"\n')
