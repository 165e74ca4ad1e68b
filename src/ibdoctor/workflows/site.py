"""Finds the site's file, and adds what one run asks to ignore."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from ibdoctor.knowledge.findings import known_ids
from ibdoctor.model.errors import InputError
from ibdoctor.model.site import Ignore, Site

DEFAULT_PATH = Path("/etc/ibdoctor/site.toml")


def load_site(path: str | os.PathLike[str] | None = None, *, ignore: Iterable[str] = ()) -> Site:
    """Reads `path`, else $IBDOCTOR_SITE, else /etc/ibdoctor/site.toml if it exists."""
    site = Site()
    if path := path or os.environ.get("IBDOCTOR_SITE") or (DEFAULT_PATH if DEFAULT_PATH.exists() else None):
        from ibdoctor.knowledge import site as site_file

        site = site_file.load_site(Path(path))
    for finding in ignore:
        if finding not in known_ids() and finding not in site.finding:
            raise InputError(f"there is no finding {finding!r} to ignore; `ibdoctor explain` lists them")
        site = replace(site, ignore=(*site.ignore, Ignore(finding, "--ignore")))
    return site
