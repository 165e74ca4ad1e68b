"""Makes copies and reports that are safe to post, and reads answers about them back."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ibdoctor.capture.copies import Copy, read_copy
from ibdoctor.capture.saving import atomic_file
from ibdoctor.model.diagnosis import Diagnosis
from ibdoctor.model.errors import InputError
from ibdoctor.model.evidence import Gap
from ibdoctor.redaction import diagnoses, redactor
from ibdoctor.redaction.mapping import Mapping
from ibdoctor.redaction.names import Kind
from ibdoctor.workflows.diagnose import diagnose_documents
from ibdoctor.workflows.saving import save_text

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Redacted:
    content: bytes
    """Text, or a tar.gz if the input was a folder or an archive."""
    is_archive: bool
    left_out: tuple[Gap, ...]
    kept_names: tuple[str, ...]
    """Hosts whose names are ordinary words, such as 'master'."""
    changed_findings: tuple[str, ...]
    """The ids on which the copy's diagnosis differs from the original's. There should be none."""


def redact(
    path: PathLike, *, mapping: PathLike | None = None, vendor: bool = False, also: Collection[str] = ()
) -> Redacted:
    """Redacts a file, folder or archive. The aliases are taken from the `mapping` file, and new ones added to it."""
    aliases, original = _load(mapping), read_copy(path)
    before = diagnose_documents(original.documents())
    engine = redactor.Redactor(aliases, vendor=vendor)
    engine.learn_names((name, Kind.HOST) for name in also)
    diagnoses.learn_cluster(engine, before.cluster)
    for name, text in original.files:
        engine.learn(name if original.is_bundle else "")
        engine.learn(text)
    engine.settle()
    copy = Copy([(engine.redact(name), engine.redact(text)) for name, text in original.files], original.is_bundle)
    changed = _outline(before) ^ _outline(diagnose_documents(copy.documents()))
    _save(aliases, mapping)
    names = (host.name for host in before.cluster.hosts if host.subject().places[0].is_named_host)
    return Redacted(
        content=copy.packed(),
        is_archive=copy.is_bundle,
        left_out=tuple(original.left_out),
        kept_names=tuple(name for name in names if engine.redact(name) == name),
        changed_findings=tuple(sorted({finding for finding, *_ in changed})),
    )


def redact_diagnosis(diagnosis: Diagnosis, *, mapping: PathLike | None = None, vendor: bool = False) -> Diagnosis:
    """The same diagnosis with aliases throughout, for `render`."""
    aliases = _load(mapping)
    redacted = diagnoses.redact_diagnosis(diagnosis, redactor.Redactor(aliases, vendor=vendor))
    _save(aliases, mapping)
    return redacted


def restore(path: PathLike, mapping: PathLike) -> bytes:
    """The file with the originals in place of the mapping's aliases."""
    if not Path(mapping).exists():
        raise InputError(f"there is no mapping {os.fspath(mapping)}")
    aliases, answer = _load(mapping), read_copy(path)
    files = [(redactor.restore(name, aliases), redactor.restore(text, aliases)) for name, text in answer.files]
    return Copy(files, answer.is_bundle).packed()


def save_copy(path: PathLike, content: bytes) -> None:
    with atomic_file(path) as stream:
        stream.write(content)


def _outline(diagnosis: Diagnosis) -> set[tuple[str, object, object, int]]:
    return {(each.id, each.confidence, each.severity, len(each.instances)) for each in diagnosis.findings}


def _load(path: PathLike | None) -> Mapping:
    if path is None or not Path(path).exists():
        return Mapping.empty()
    return Mapping.parse(Path(path).read_bytes(), os.fspath(path))


def _save(aliases: Mapping, path: PathLike | None) -> None:
    if path is not None:
        save_text(path, aliases.dump(), private=True)
