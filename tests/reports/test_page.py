"""The page in a real browser. Every test also requires that it logs nothing and fetches nothing."""

import re

import pytest
from playwright.sync_api import expect

from ibdoctor import diagnose, diagnose_text, render
from ibdoctor.model.evidence import Gap
from ibdoctor.workflows.diagnose import diagnose_documents
from tests.lab.chromium import chromium, visit
from tests.lab.topologies import two_levels
from tests.live.support import DOWN, copies, judged
from tests.reports import examples
from tests.support import ROOT

pytestmark = pytest.mark.lab
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    visits = []

    def opened(source, **options):
        path = tmp_path / "report.html"
        path.write_text(render(diagnose_text(source) if isinstance(source, str) else source, "html"))
        visits.append(visit(browser, path, **options))
        return visits[-1].page

    yield opened
    for each in visits:
        each.page.context.close()
        assert each.complaints == []


@pytest.fixture(scope="module")
def paste():
    return diagnose(ROOT / "examples/slow-link.txt")


@pytest.fixture(scope="module")
def fabric():
    return diagnose_text(examples.small_fabric().ibnetdiscover())


def test_the_verdict_comes_first_and_the_proof_stands_among_its_neighbours(show, paste):
    page = show(paste)
    expect(page.locator("h1")).to_have_text(paste.findings[0].title)
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator("#finding-1 mark", has_text="56 Gb/sec (4X FDR)")).to_be_visible()
    expect(page.locator("#finding-1 samp", has_text="5: LinkUp")).to_be_visible()


def test_the_keyboard_opens_a_finding_and_copies_a_command(show, fabric):
    page = show(fabric, permissions=["clipboard-read", "clipboard-write"])
    expect(page.locator("#finding-2 .body")).to_be_hidden()
    page.locator("#finding-2 summary").press("Enter")
    expect(page.locator("#finding-2 .body")).to_be_visible()
    page.locator("#verdict .copy").press("Enter")
    assert page.evaluate("navigator.clipboard.readText()") == fabric.findings[0].steps[0].command


def test_it_follows_the_system_theme_and_prints_light_with_every_finding_open(show, paste):
    page = show(paste, color_scheme="dark")

    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).color.match(/\\d+/)[0]")) > 128

    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.click("#theme")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not is_dark()
    expect(page.locator("details:not([open])")).to_have_count(0)


def test_it_fits_a_phone(show, fabric):
    page = show(fabric, viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_click_on_a_finding_shows_its_link(show, fabric):
    page = show(fabric)
    strong = page.locator("#drawing .wire:is(.error, .warning):not(.faint)")
    expect(strong).to_have_count(3)
    page.locator("#finding-1 .subjects li", has_text="node043").get_by_text("Show on map").click()
    expect(strong).to_have_count(1)
    expect(page.locator("#selection tbody tr")).to_contain_text(["leaf03 port 7 node043 mlx5_0/1"])
    expect(page.locator("#drawing")).to_be_in_viewport()
    page.locator(".finding summary", has_text="below its speed").click()
    expect(page.locator("#selection")).to_contain_text("10 Gb/s (4X SDR)")
    page.keyboard.press("Escape")
    expect(strong).to_have_count(3)


def test_a_missing_cable_is_drawn_where_it_belongs(show):
    topology = two_levels(leaves=8, spines=4)
    topology.cut("leaf03", 5)
    page = show(topology.ibnetdiscover())
    expect(page.locator("#drawing .wire.absent")).to_have_count(1)
    page.locator(".filters button").click()
    expect(page.locator("#selection tbody tr")).to_have_text([re.compile("leaf03 port 5 spine01.*no link")])


def test_search_finds_a_name_a_guid_and_a_lid(show, fabric):
    page, topology = show(fabric), examples.small_fabric()
    guid, lid = topology.port_guid("node077"), list(topology.devices).index("node021") + 1
    queries = {
        "NODE099": "node099",
        hex(guid): "node077",
        f"lid {lid}": "node021",
        topology.devices["spine02"].guid.to_bytes(8).hex(":", 2): "spine02",
    }
    for query, name in queries.items():
        page.fill("#search input", query)
        page.press("#search input", "Enter")
        expect(page.locator("#selection b")).to_have_text(name)
        expect(page.locator("#drawing .named.chosen text")).to_have_text(name)
    page.fill("#search input", "no-such-node")
    expect(page.locator("#matches")).to_have_text("Nothing matches")


def test_ten_thousand_hosts_fold_into_a_small_page(show, tmp_path):
    page = show(examples.large_fabric(pods=31).ibnetdiscover())
    assert (tmp_path / "report.html").stat().st_size < 10e6
    expect(page.locator("#drawing")).to_contain_text("10,044")
    assert {"node400", "leaf23", "agg02-07"} < set(page.locator("#drawing .named text").all_text_contents())
    assert page.locator("#drawing .node").count() < 1600
    page.fill("#search input", "node9876")
    page.press("#search input", "Enter")
    expect(page.locator("#selection")).to_contain_text("leaf549 port 12")


def test_markup_in_a_node_description_stays_text(show):
    page = show(examples.hostile_fabric(examples.MARKUP))
    page.fill("#search input", "onerror")
    page.press("#search input", "Enter")
    for part in ("#selection", "#findings", "#work"):
        expect(page.locator(part)).to_contain_text("<img/src=x/onerror=alert(1)>")
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_a_node_leads_to_its_finding_and_a_peers_line_is_set_apart(show):
    nodes = [*copies("n[1-4]"), *copies("n5", DOWN, "mlx5_1"), Gap("everything", "no route", ("n6",), requested=True)]
    page = show(diagnose_documents(nodes))
    notes = ["No finding"] * 4 + ["A port that should be up has no link", "Not checked: everything"]
    expect(page.locator(".tiles span")).to_have_text(notes)
    page.locator("#finding-1 summary").click()
    page.locator(".tiles a", has_text="n5").click()
    expect(page.locator("#finding-1 figcaption")).to_have_text(["n5", "n1, for comparison"])
    expect(page.locator("#finding-1 samp", has_text="2: Polling")).to_be_visible()
    expect(page.locator("#equipment")).to_contain_text("mlx5_[0-1]")


def test_of_many_nodes_only_the_troubled_have_tiles(show):
    page = show(judged(copies("n[1-70]"), copies("n71", DOWN, "mlx5_1")))
    expect(page.locator(".tiles b")).to_have_text(["n71", "n[1-70]"])


def test_the_pair_matrix_marks_the_slow_node_by_a_sign(show):
    page = show(examples.one_slow_node().diagnosis())
    poor = page.locator(".matrix .poor").all()
    assert poor
    assert all("n0003" in cell.get_attribute("title") and cell.text_content() == "▼24.0" for cell in poor)
    expect(page.locator(".matrix .passed").first).to_have_text("97.0")


def test_a_history_is_plotted(show, tmp_path):
    page = show(examples.failing_cable(tmp_path / "history.db"))
    expect(page.locator(".plot figcaption")).to_contain_text("leaf02 port 3")
    expect(page.get_by_role("img", name="Errors, up to 160 a minute")).to_be_visible()
    assert page.locator(".plot .errors path").bounding_box()["height"] > 30
