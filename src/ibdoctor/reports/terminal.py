"""Lines of styled text: in colour on a terminal, and plain everywhere else."""

import textwrap

from msgspec import Struct, field

from ibdoctor.reports.wording import printable

Span = tuple[str, str]
"""Text, and its Rich style."""

_LABEL_WIDTH = 15


class Page(Struct):
    width: int = 100
    lines: list[list[Span]] = field(default_factory=list)

    def line(self, *spans: Span) -> None:
        self.lines.append(list(spans))

    def blank(self) -> None:
        if self.lines and self.lines[-1]:
            self.line()

    def hanging(self, head: Span, text: str, style: str = "", most_lines: int | None = None) -> None:
        """The text, wrapped to the right of its head."""
        for index, row in enumerate(self._wrapped(text, len(head[0]), most_lines)):
            self.line((" " * len(head[0]), "") if index else head, (row, style))

    def paragraph(self, text: str, indent: int = 0, style: str = "", most_lines: int | None = None) -> None:
        self.hanging((" " * indent, ""), text, style, most_lines)

    def labelled(self, label: str, text: str, style: str = "", most_lines: int | None = None) -> None:
        self.hanging((f"  {label:<{_LABEL_WIDTH}}", "bold"), text, style, most_lines)

    def command(self, label: str, command: str) -> None:
        """Never wrapped, so that it can be copied."""
        self.line((f"  {label:<{_LABEL_WIDTH}}", "bold"), (printable(command), "bold cyan"))

    def shortened(self, text: str, used: int) -> str:
        text, room = printable(text), max(20, self.width - used)
        return text if len(text) <= room else text[: room - 3] + "..."

    def render(self, *, colour: bool) -> str:
        if not colour:
            return "".join("".join(text for text, _ in line).rstrip() + "\n" for line in self.lines)
        from rich.style import Style

        return "".join(
            "".join(Style.parse(style or "none").render(text) for text, style in line) + "\n" for line in self.lines
        )

    def _wrapped(self, text: str, used: int, most_lines: int | None) -> list[str]:
        width = max(20, self.width - used)
        text = printable(text[: most_lines * self.width * 2] if most_lines else text)
        return textwrap.wrap(text, width, max_lines=most_lines, placeholder=" ...", break_on_hyphens=False)
