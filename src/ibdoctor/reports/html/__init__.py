"""One page that works offline. All but the map can be read without scripts."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ibdoctor import __version__
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.reports import wording
from ibdoctor.reports.equipment import equipment_tables
from ibdoctor.reports.groups import group_tables
from ibdoctor.reports.html.cards import cards
from ibdoctor.reports.html.fabric_map import FabricMap
from ibdoctor.reports.html.pairs import pair_matrices
from ibdoctor.reports.html.plots import plots
from ibdoctor.reports.html.tiles import overview
from ibdoctor.reports.places import Atlas
from ibdoctor.reports.work_list import work_list

_HERE = Path(__file__).parent
_MAP_SCRIPTS = ("fabric.js", "layout.js", "drawing.js", "map.js")


def render_html(diagnosis: Diagnosis) -> str:
    atlas = Atlas(diagnosis.cluster)
    fabric_map = FabricMap(diagnosis, atlas) if diagnosis.cluster.fabric.links else None
    style = _assets("page.css", "figures.css")
    script = _assets("page.js", *(_MAP_SCRIPTS if fabric_map else ()))
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["coded"] = _with_code
    return environment.get_template("page.html").render(
        diagnosis=diagnosis,
        wording=wording,
        version=__version__,
        inventory=wording.inventory(diagnosis),
        cards=cards(diagnosis),
        map=fabric_map,
        overview=overview(diagnosis),
        jobs=work_list(diagnosis, atlas),
        groups=group_tables(diagnosis.cluster),
        plots=plots(diagnosis),
        matrices=pair_matrices(diagnosis),
        tables=equipment_tables(diagnosis),
        style=style,
        script=script,
        # Should markup ever get through, the browser still runs and fetches nothing for it.
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _assets(*names: str) -> Markup:
    return Markup("".join((_HERE / "assets" / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _with_code(sentence: str) -> Markup:
    pieces = wording.CODE_SPAN.split(wording.printable(sentence))
    return Markup().join(Markup("<code>{}</code>").format(each) if n % 2 else each for n, each in enumerate(pieces))


def _shown(value: object) -> object:
    return wording.printable(value).replace(" <-> ", " ↔ ") if type(value) is str else value
