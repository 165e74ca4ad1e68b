"""The work list for the machine room, for a spreadsheet."""

import csv
import io

from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.reports.places import Atlas
from ibdoctor.reports.wording import printable
from ibdoctor.reports.work_list import work_list

_COLUMNS = "from,from_position,to,to_position,part,serial,also_drops,finding,confidence,problem,action"
_STARTS_A_FORMULA = ("=", "+", "-", "@")


def render_csv(diagnosis: Diagnosis) -> str:
    text = io.StringIO()
    # Quoted throughout, or a spreadsheet that splits at semicolons would find a formula inside a cell.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS.split(","))
    for job in work_list(diagnosis, Atlas(diagnosis.cluster)):
        ends = (job.near.label, job.near.position, job.far.label, job.far.position)
        verdict = (job.finding.id, job.finding.confidence.value, job.problem, job.action)
        writer.writerow(map(_inert, (*ends, job.part, job.serial, "; ".join(job.also_drops), *verdict)))
    return text.getvalue()


def _inert(cell: str) -> str:
    cell = printable(cell)
    return f"'{cell}" if cell.startswith(_STARTS_A_FORMULA) else cell
