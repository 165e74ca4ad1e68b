"""Debian's headless Chromium, driven by Playwright."""

from contextlib import contextmanager
from dataclasses import dataclass, field

from playwright.sync_api import Page, sync_playwright

from tests.lab.debian import LAB, unpack


@contextmanager
def chromium(fonts=("fonts-dejavu-core",)):
    program, typefaces = unpack("chromium-headless-shell"), unpack(*fonts)
    settings = typefaces.root / "fonts.conf"
    settings.write_text(f"<fontconfig><dir>{typefaces.root}</dir><cachedir>{LAB}/font-cache</cachedir></fontconfig>")
    # libpulse looks for its own libraries at a path that only an installed copy has.
    libraries = [program.env["LD_LIBRARY_PATH"], *map(str, program.root.glob("usr/lib/*/pulseaudio"))]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program.root / "usr/lib/chromium/chromium-headless-shell",
            env={**program.env, "LD_LIBRARY_PATH": ":".join(libraries), "FONTCONFIG_FILE": str(settings)},
        )
        try:
            yield browser
        finally:
            browser.close()


@dataclass
class Visit:
    page: Page
    complaints: list = field(default_factory=list)
    """Console messages, script errors, dialogs, and requests for anything but the page."""


def visit(browser, path, **options):
    context = browser.new_context(offline=True, **{"viewport": {"width": 1240, "height": 900}, **options})
    opened = Visit(context.new_page())
    for event in ("console", "pageerror", "dialog"):
        opened.page.on(event, lambda what: opened.complaints.append(str(what)))
    opened.page.on("request", lambda request: request.url == path.as_uri() or opened.complaints.append(request.url))
    opened.page.goto(path.as_uri())
    return opened
