"""What the project publishes stays true to the program."""

import json
import re
import subprocess

import jsonschema
import pytest

import ibdoctor
from ibdoctor.cli.main import COMMANDS
from ibdoctor.reports.explanations import reference_page
from tests.node.outputs import down, ibstat, on
from tests.support import ROOT, diagnosis_of, run

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
EXAMPLE = (ROOT / "examples/slow-link.txt").read_text()


@pytest.mark.parametrize("text", [EXAMPLE, "", ibstat(), on("cn1", "ibstat", ibstat(down())), "My batch job fails."])
def test_the_json_report_follows_its_schema(text):
    schema = json.loads((DOCS / "report.schema.json").read_text())
    jsonschema.validate(json.loads(ibdoctor.render(diagnosis_of(text), "json")), schema)


def test_the_page_of_findings_is_current():
    assert (DOCS / "findings.md").read_text() == reference_page(), "run `make docs`"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_the_man_page_has_every_option(command):
    text, manual = run(command, "--help").stdout, (DOCS / "ibdoctor.1").read_text().replace("\\-", "-")
    assert f"ibdoctor {command}" in text.partition("examples:")[2]
    section = manual.partition(f"'ibdoctor {command}'")[2]
    assert set(re.findall(r"\[(--\w[\w-]+)", text)) <= set(re.findall(r"--\w[\w-]+", section)), "run `make docs`"


def test_the_readme_shows_what_the_demo_prints():
    assert run("diagnose", "examples/slow-link.txt", cwd=ROOT).stdout in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [each for each in targets if not (page.parent / each).exists()] == []


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("name", ibdoctor.__all__)
def test_each_public_name_exists_and_is_documented(name):
    assert getattr(ibdoctor, name).__name__ == name
    assert re.search(rf"`{name}\b", (DOCS / "python-api.md").read_text())


def test_the_api_page_s_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "python-api.md").read_text(), re.DOTALL)[1], {})
    assert "cable.too-slow proven ('gpu14',)" in capsys.readouterr().out


def test_bash_completes_an_option():
    script = run("completion", "bash").stdout
    function = re.search(r"complete .*-F (\w+)", script)[1]
    script += f"\nCOMP_WORDS=(ibdoctor scan --fab); COMP_CWORD=2; {function}; echo ${{COMPREPLY[@]}}"
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True, check=True).stdout == "--fabric\n"
