"""Writes the README's picture. `make screenshot` runs it."""

import tempfile
from pathlib import Path

from ibdoctor import diagnose_text, render
from tests.lab.chromium import chromium, visit
from tests.reports import examples
from tests.support import ROOT

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium(("fonts-inter", "fonts-jetbrains-mono")) as browser:
        path = Path(folder, "report.html")
        path.write_text(render(diagnose_text(examples.small_fabric().ibnetdiscover(), name="fabric.txt"), "html"))
        page = visit(browser, path, device_scale_factor=1.5).page
        evidence = page.locator("#finding-1 .passage").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": evidence["y"] + 137}
        page.screenshot(path=ROOT / "docs/images/report.png", full_page=True, clip=clip)
