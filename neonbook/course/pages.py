"""Notebooks that have been run, as HTML pages that link to each other and load nothing."""

import re
from dataclasses import dataclass
from html import escape, unescape
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from ipython_pygments_lexers import IPython3Lexer
from latex2mathml.converter import convert as mathml
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer

from neonbook.pictures.document import document

INDEX = "index.html"
_COURSE = "neonbook: learn Arm NEON"
_NOTICE = (
    '<p class="notice">In this hand-out the steppers work, other controls keep their first '
    "setting, and timings are those of the machine that made it. To change things and answer the "
    "exercises, run <code>neonbook lab</code>.</p>"
)
_STYLE = files(__package__).joinpath("pages.css").read_text("utf-8")
_CODE_STYLES = {"light": "default", "dark": "github-dark"}


@dataclass(frozen=True, eq=False)
class Lesson:
    path: Path
    notebook: NotebookNode

    @property
    def page(self) -> str:
        return f"{self.path.stem}.html"

    def first(self, tag: str) -> str:
        """The plain text of the first such element in the opening prose, if there is one."""
        cells = [cell for cell in self.notebook.cells if cell.cell_type == "markdown"][:1]
        opening = "".join(_Prose(self, cell, []).html(cell.source) for cell in cells)
        found = re.search(rf"(?s)<{tag}\b[^>]*>(.*?)</{tag}>", opening)
        return unescape(re.sub("<[^>]*>", "", found[1])).strip() if found else ""

    @property
    def title(self) -> str:
        return self.first("h1") or self.path.stem


def index(lessons: list[Lesson]) -> str:
    items = (f"<li>{_link(each)}<br>{escape(each.first('p'))}</li>" for each in lessons)
    listed = f'<ol class="lessons" start="0">{"".join(items)}</ol>'
    return _document(_COURSE, f"<main><h1>{_COURSE}</h1>{_NOTICE}{listed}</main>")


def lesson_page(lesson: Lesson, lessons: list[Lesson]) -> str:
    place = lessons.index(lesson)
    before = "".join(_link(each, "← {}") for each in lessons[:place][-1:])
    after = "".join(_link(each, "{} →") for each in lessons[place + 1 :][:1])
    links = f'<nav><span>{before}</span><a href="{INDEX}">All lessons</a><span>{after}</span></nav>'
    cells = "".join(_cell(cell, _Prose(lesson, cell, lessons)) for cell in lesson.notebook.cells)
    return _document(lesson.title, f"{links}{_NOTICE}<main>{cells}</main>{links}")


class _Prose(IPythonRenderer):
    """Jupyter's Markdown, but with formulae that need no script, and links that lead to pages."""

    def __init__(self, lesson: Lesson, cell: NotebookNode, lessons: list[Lesson]) -> None:
        super().__init__(
            escape=False,
            embed_images=True,
            anchor_link_text=" ",
            path=str(lesson.path.parent),
            attachments=cell.get("attachments"),
        )
        self._pages = {each.path.name: each.page for each in lessons}

    def html(self, markdown: str) -> str:
        return MarkdownWithMath(renderer=self).render(markdown)

    def inline_math(self, body: str) -> str:
        return self._formula(body, "inline") or super().inline_math(body)

    def block_math(self, body: str) -> str:
        return self._formula(body, "block") or super().block_math(body)

    @staticmethod
    def _formula(latex: str, display: str) -> str | None:
        try:
            return mathml(latex, display=display)
        except Exception:  # its errors share no base, and a price in dollars is no formula
            return None

    def link(self, text: str, url: str, title: str | None = None) -> str:
        parts = urlsplit(url)
        if parts.scheme or parts.netloc or not parts.path:
            return super().link(text, url, title)
        if page := self._pages.get(Path(unquote(parts.path)).name):
            return super().link(text, parts._replace(path=quote(page)).geturl(), title)
        return text  # a file that the export does not hold


def _cell(cell: NotebookNode, prose: _Prose) -> str:
    if cell.cell_type == "markdown":
        return f'<div class="prose">{prose.html(cell.source)}</div>'
    if cell.cell_type != "code" or not cell.source.strip():
        return ""
    lexer = CLexer() if cell.source.startswith("%%neon") else IPython3Lexer()
    outputs = (f'<div class="output">{_output(output, prose)}</div>' for output in cell.outputs)
    return highlight(cell.source, lexer, HtmlFormatter()) + "".join(outputs)


def _output(output: NotebookNode, prose: _Prose) -> str:
    data: dict[str, Any] = output.get("data", {})
    if markup := data.get("text/html") or data.get("image/svg+xml"):
        return markup
    if markdown := data.get("text/markdown") or data.get("text/latex"):
        return prose.html(markdown)
    text = data.get("text/plain") or output.get("text") or "\n".join(output.get("traceback", []))
    for kind in data.keys() & {"image/png", "image/jpeg"}:
        width = output.metadata.get(kind, {}).get("width", "")
        source = f"data:{kind};base64,{data[kind]}"
        return f'<img src="{source}" width="{width}" alt="{escape(text)}">'
    return f"<pre>{escape(strip_ansi(text))}</pre>"


def _link(lesson: Lesson, label: str = "{}") -> str:
    return f'<a href="{quote(lesson.page)}">{label.format(escape(lesson.title))}</a>'


def _document(title: str, body: str) -> str:
    style = _STYLE
    for scheme, name in _CODE_STYLES.items():
        rules = HtmlFormatter(style=name).get_token_style_defs(".highlight")
        style += f"@media (prefers-color-scheme: {scheme}) {{{''.join(rules)}}}"
    return document(title, style, body)
