"""Takes from prose the few things that can be recognised reliably."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate

from ibdoctor.knowledge.phrases import phrases
from ibdoctor.model.evidence import Quote
from ibdoctor.model.statements import Remark, Statement
from ibdoctor.readers.blocks import Line

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z\"'(])|(?<=\w{3}[.!?])(?<!etc\.)\s+|(?<=\.\.\.)\s+|$")
_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z']*+[,.:?!]*+(?!\S)")
_FUNCTION_WORD = re.compile(
    r"\b(?:an?|the|is|are|was|were|i|we|my|our|it|its|on|in|of|to|with|and|but|has|have|not|no|all|at|from|"
    r"only|after|this|that|these|they|there|when|as|be|does|do|can|so|than|since)\b",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"(?:[-*] )?(?:os|kernel|mpi|switch|cables?|hca|adapters?|cards?|nic|device type|distro\w*|open ?mpi)"
    r"\b[\w ]{0,20}:",
    re.IGNORECASE,
)
# From such a word on, a sentence asks, advises or supposes.
_SUPPOSING = re.compile(
    r"\b(?:if|whether|unless|wonder\w*|(?:could|should|would)(?! ?n[o']t| only)|might|may|maybe|perhaps|please|"
    r"make sure|ensure|suggest\w*|recommend\w*|be aware|in case|for example|you|your|plan(?:ning)? to|instead of)\b"
    r"|\bthinking (?:that|the|our|my|it)\b"
    r"|(?:^|, )(?:try|check|verify|confirm|consider|review|use|is|are|does|do|did|can|has|have|will)\b(?! ?n[o']t)"
    r"(?=[^?]*\?| (?:to|it|that|the|a|an|\w+ing)\b)",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?:\b(?:no|not|never|without|none|neither|nor|nothing)\b|n't)(?:(?!\b(?:but|and|so)\b)[^,;:]){0,40}$",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b(?!/)")
_LONGEST_SENTENCE = 600
_WORDS_OF_A_DESCRIPTION = 14
_WORDS_TO_A_SMALL_ONE = 7
_LONGEST_QUOTE = 160


def read_statements(lines: Sequence[Line], messages: Container[int]) -> Iterator[Statement]:
    """`messages` has the numbers of the lines that hold a known message."""
    for paragraph in _paragraphs(lines, messages):
        text = " ".join(line.body for line in paragraph)
        starts = [0, *accumulate(len(line.body) + 1 for line in paragraph)]
        is_authors = _sounds_like_a_person(text)
        if is_authors and text.count(" ") >= _WORDS_OF_A_DESCRIPTION:
            yield Statement(Remark.DESCRIPTION, _quote(paragraph[0], 0))
        for start, sentence in _asserted_parts(text):
            lowered = sentence.lower()
            for phrase in (each for each in phrases() if is_authors or not each.vague):
                for match in phrase.matches(sentence, lowered):
                    if phrase.negatable and _NEGATION.search(sentence[max(0, match.start() - 60) : match.start()]):
                        continue
                    index = bisect_right(starts, start + match.start()) - 1
                    quote = _quote(paragraph[index], start + match.start() - starts[index])
                    yield Statement(phrase.kind, quote, next(filter(None, match.groups()), ""))


def _paragraphs(lines: Sequence[Line], messages: Container[int]) -> Iterator[list[Line]]:
    """Runs of prose. Open MPI's help texts read like prose too, but stand between long rules."""
    paragraph: list[Line] = []
    boxed = False
    for line in lines:
        if line.body.startswith("-" * 70):
            boxed = not boxed
        follows = bool(paragraph) and not paragraph[-1].body.endswith((".", ":", "?", "!"))
        wrapped = follows and len(paragraph[-1].body) > 40 and line.body[:1].isalnum() and ": " not in line.body
        is_output = (boxed or line.line in messages) and not _FIRST_PERSON.search(line.body)
        if not is_output and not (line.stamp or line.rank or line.host) and (wrapped or _is_prose(line.body)):
            if paragraph and not (wrapped or line.body[:1].islower()):
                yield paragraph
                paragraph = []
            paragraph.append(line)
        elif paragraph:
            yield paragraph
            paragraph = []
    if paragraph:
        yield paragraph


def _sounds_like_a_person(text: str) -> bool:
    """Programs print words too, and few of the small ones."""
    small_words = len(_FUNCTION_WORD.findall(text))
    return _WORDS_TO_A_SMALL_ONE * small_words > len(text.split()) and not text.startswith(("#", "-E-", "-W-", "-I-"))


def _is_prose(body: str) -> bool:
    if _SETTING.match(body):
        return True
    if re.match(r"\S+ ?: |\w+ [\da-f:]{5,10}\.\d(?: \w+)?: |[\w ]{1,30} : |\[", body) and not re.match(
        r"(?:problem|issue|edit|update|subject|title)", body, re.IGNORECASE
    ):
        return False
    words = len(_WORD.findall(body))
    return (
        words >= 2
        and 3 * words > body.count(" ")
        and (words >= 3 or body.endswith(".") or bool(_FUNCTION_WORD.search(body)))
    )


def _asserted_parts(text: str) -> Iterator[tuple[int, str]]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        sentence = text[start : min(end.start(), start + _LONGEST_SENTENCE)]
        if supposing := _SUPPOSING.search(sentence):
            sentence = sentence[: supposing.start()]
        elif sentence.endswith("?") and not sentence.lower().startswith("why"):
            sentence = sentence.rpartition(",")[0]
        if sentence:
            yield start, sentence
        start = end.end()


def _quote(line: Line, offset: int) -> Quote:
    """Of a long line, the words around the statement."""
    if len(line.text) <= _LONGEST_QUOTE:
        return Quote(line.source, line.line, line.text)
    start = max(0, min(offset, len(line.text) - _LONGEST_QUOTE // 2) - 40)
    sentence = line.text.rfind(". ", max(0, offset - _LONGEST_QUOTE // 2), offset + 1)
    start = sentence + 2 if sentence >= 0 else line.text.rfind(" ", max(0, start - 20), start + 1) + 1 or start
    words = line.text[start : start + _LONGEST_QUOTE]
    end = words.find(". ", max(offset - start, 20))
    if end < 0 and start + _LONGEST_QUOTE < len(line.text):
        end = words.rfind(" ", 20)
    return Quote(line.source, line.line, words[: end + 1].strip() if end > 0 else words)
