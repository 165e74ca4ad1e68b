"""A job's settings, from command lines, exports, job scripts and environment listings."""

import re
from collections.abc import Iterator

from ibdoctor.model.evidence import Fact, Quote
from ibdoctor.model.jobs import Setting
from ibdoctor.readers.blocks import Block
from ibdoctor.readers.paste.cleaning import clean

_VALUE = r"""(?:"([^"]{0,500}+)"|'([^']{0,500}+)'|([^\s"'\\]{1,500}+))"""
# Only these families are kept: an environment also holds secrets.
_NAME = r"(?:OMPI_MCA|UCX|NCCL|I_MPI|FI|PSM[23]?|MV2|SLURM_MPI)_\w{1,80}+"
_FORMS = (
    ("", re.compile(rf"\b({_NAME})={_VALUE}")),
    ("", re.compile(rf"(?:-g?env|setenv) +({_NAME}) +{_VALUE}")),
    ("OMPI_MCA_", re.compile(rf"-mca +(\w{{1,80}}+) +{_VALUE}")),
    ("OMPI_MCA_", re.compile(rf"^((?:pml|btl|mtl)(?:_\w{{1,80}}+)?) ?= ?{_VALUE}$")),
)
_SRUN_PMI = re.compile(r"--mpi[= ](?!list)(\w{1,20})")
_NOT_IN_FORCE = re.compile(r"#(?!SBATCH| ?(?:mpirun|mpiexec|srun)\b)|.{0,200}?\b(?:WARN|ERROR|HINT)\b")


def read(block: Block) -> Iterator[Setting]:
    # The command's own line still has the assignments in front of the program.
    if block.command_line and not (typed := clean(block.command_line.text)).startswith("#export"):
        yield from _settings_in(typed, block.command_line)
    for line in block.lines:
        if not _NOT_IN_FORCE.match(line.body):
            yield from _settings_in(line.body, line)


def _settings_in(text: str, quote: Quote) -> Iterator[Setting]:
    for prefix, form in _FORMS:
        for name, *spellings in form.findall(text):
            value = "".join(spellings).rstrip(".,;)")
            if "$" not in value:
                yield Setting(prefix + name, Fact(value, quote))
    if "srun" in text and (pmi := _SRUN_PMI.search(text)):
        yield Setting("SLURM_MPI_TYPE", Fact(pmi[1], quote))
