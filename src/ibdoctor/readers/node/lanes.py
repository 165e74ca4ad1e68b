"""smpquery sl2vl and vlarb."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ibdoctor.model.evidence import Fact, Value
from ibdoctor.model.subnet import LaneMap, LaneWeights
from ibdoctor.readers import values
from ibdoctor.readers.blocks import Block, Line
from ibdoctor.readers.node.targets import query_answers

_HEADER = re.compile(r"(?:# )?(?:SL2VL table|VLArbitration tables): Lid (\d{1,5})")


def read(block: Block) -> Iterator[Value]:
    for header, lines in query_answers(block, _HEADER):
        if header and (match := _HEADER.match(header.body)):
            lid = int(match[1])
            # A switch has a row for each pair of ports; only an adapter's single row can be judged alone.
            rows = [line for line in lines if line.body.startswith("ports: in")]
            if len(rows) == 1:
                yield LaneMap(lid, Fact(_cells(rows[0]), rows[0]))
            yield from _weights(lid, lines)


def _weights(lid: int, lines: Sequence[Line]) -> Iterator[LaneWeights]:
    tables = [pair for pair in pairwise(lines) if pair[0].body.startswith("VL") and pair[1].body.startswith("WEIGHT")]
    entries = (entry for lanes, weights in tables for entry in zip(_cells(lanes), _cells(weights), strict=False))
    if len(tables) > 1:
        yield LaneWeights(lid, Fact(frozenset(lane for lane, weight in entries if weight), tables[0][1]))


def _cells(line: Line) -> tuple[int, ...]:
    return tuple(number for cell in line.body.split("|")[1:] if (number := values.integer(cell.strip())) is not None)
