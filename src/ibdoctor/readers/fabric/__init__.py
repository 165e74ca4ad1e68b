"""Readers of what is said about a whole fabric."""

from ibdoctor.model.sweeping import NAMES_COMMAND, PLAN_COMMAND, SWEEP_COMMAND
from ibdoctor.readers.blocks import Tool

TOOLS = (
    Tool("sweep", programs=(SWEEP_COMMAND,), label="fabric sweep"),
    Tool("plan", programs=(PLAN_COMMAND,), label="cabling plan"),
    Tool("names", programs=(NAMES_COMMAND,), label="node-name-map"),
    Tool("ibnetdiscover", ("switchguid=", "caguid=", '"H-', '"S-'), ("ibnetdiscover",)),
    Tool("ibnetdiscover_ports", (" - SW ", " - CA ", "x ???"), ("ibnetdiscover",), "ibnetdiscover"),
    Tool("iblinkinfo", (")==>",), ("iblinkinfo", "iblinkinfo.pl")),
    Tool(
        "ibqueryerrors",
        ('Errors for "', "Errors for 0x", "GUID 0x", "bad nodes found", "Link info:", "query failed on"),
        ("ibqueryerrors", "ibqueryerrors.pl"),
    ),
    Tool("ibnodes", ("Switch : 0x", "Switch\t: 0x", "Ca : 0x", "Ca\t: 0x"), ("ibnodes", "ibswitches", "ibhosts")),
    Tool(
        "ibdiagnet",
        (
            "-E- Link:",
            "-W- Link:",
            "-E- lid=",
            "-W- lid=",
            "Port Name=",
            "-I- Stage",
            "-I- Discovering",
            "Performance Monitor counter",
            "found at direct path",
            "can not join due to rate",
        ),
        ("ibdiagnet",),
    ),
    Tool("link_list", ("SystemGUID:",), label="link list"),
    Tool(
        "ibcheckerrors",
        ("warn: counter ", "Error check on lid", "Link configured as 1X"),
        ("ibcheckerrors", "ibcheckerrs", "ibcheckwidth", "ibchecknet"),
    ),
    Tool(
        "ibswinfo", ("PSU0 status", "PSU1 status", "fan status", "max temp (C)", "(rpm)"), ("ibswinfo", "ibswinfo.sh")
    ),
)
