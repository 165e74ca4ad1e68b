"""A switch's firmware, fans, power and temperature."""

from collections import Counter
from collections.abc import Iterator

from ibdoctor.checks.fabric.links import numbered
from ibdoctor.model.cluster import Cluster
from ibdoctor.model.enclosures import Enclosure
from ibdoctor.model.observations import Observation, shows, suggests
from ibdoctor.model.subjects import Place, Subject

_SHARE_THAT_MAKES_A_RULE = 0.75
# ibswinfo's "max temp" is the highest reading so far, not a limit. Older releases print no limit.
_HOT_WITHOUT_A_LIMIT = 95


def firmware_outliers(cluster: Cluster) -> Iterator[Observation]:
    versions: dict[int, Counter[str]] = {}
    for switch in cluster.fabric.switches:
        if switch.firmware:
            versions.setdefault(switch.device_id, Counter())[switch.firmware.value] += 1
    for switch in cluster.fabric.switches:
        if switch.firmware:
            ((usual, count),), among = versions[switch.device_id].most_common(1), versions[switch.device_id].total()
            if count >= _SHARE_THAT_MAKES_A_RULE * among and numbered(switch.firmware.value) < numbered(usual):
                detail = f"It runs firmware {switch.firmware.value}; {count} of {among} with its chip run {usual}."
                subject = Subject((switch.place(),))
                yield suggests(
                    "switch.firmware-mismatch",
                    subject,
                    detail,
                    switch.quote,
                    switch.firmware,
                    values={"lid": switch.lid},
                )


def enclosures(cluster: Cluster) -> Iterator[Observation]:
    by_guid = {switch.guid: switch for switch in cluster.fabric.switches if switch.guid}
    for enclosure in cluster.fabric.enclosures:
        switch = by_guid.get(enclosure.guid)
        subject = Subject((switch.place() if switch else Place(_name(enclosure), is_switch=True),))
        values = {"lid": switch.lid if switch else ""}
        for finding, is_fan in (("switch.fan", True), ("switch.power", False)):
            if failed := [part for part in enclosure.parts if part.is_fan is is_fan and not part.is_working]:
                detail = f"It reports a failure of: {', '.join(part.name for part in failed)}."
                yield shows(finding, subject, detail, *(part.quote for part in failed), values=values)
        heat, limit = enclosure.temperature, enclosure.temperature_limit
        if heat and heat.value >= (limit.value if limit and limit.value else _HOT_WITHOUT_A_LIMIT):
            detail = f"Its chip is at {heat.value:g} C" + (f"; it warns from {limit.value:g} C." if limit else ".")
            yield (shows if limit else suggests)("switch.overheated", subject, detail, heat, limit, values=values)


def _name(enclosure: Enclosure) -> str:
    if enclosure.description and "Mellanox" not in enclosure.description:
        return enclosure.description
    return f"switch {enclosure.guid:#018x}" if enclosure.guid else "the switch"


CHECKS = (firmware_outliers, enclosures)
