"""What the stepper's script is given, and the script wrapped up to run with no kernel."""

import base64
import json
import zlib
from functools import lru_cache
from importlib.resources import files

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import CLexer, GasLexer, PythonLexer

from neonbook.pictures.document import document
from neonbook.pictures.film import Film
from neonbook.pictures.readings import READINGS
from neonbook.pictures.svg import escape

SCRIPT = files(__package__).joinpath("stepper.js").read_text(encoding="utf-8")
STYLE = files(__package__).joinpath("stepper.css").read_text(encoding="utf-8")

_LEXERS = {"c": CLexer, "h": CLexer, "s": GasLexer}
_FRAME = "<!--frame-->"  # where the script puts a frame


def packed(film: Film, read_as: str) -> bytes:
    """Return a film, with its source and its graph of lanes, as compressed JSON."""
    trace, is_scalar = film.trace, film.flow.is_scalar
    used = list(dict.fromkeys(step.file for step in trace.steps))
    contents = {
        "title": trace.title,
        "readings": READINGS,
        "drawnAs": read_as,
        "files": [(file, _source_lines(file, trace.sources.get(file, ""))) for file in used],
        "steps": [(used.index(step.file), step.line, step.name) for step in trace.steps],
        "frames": film.frames,
        "pieces": film.pieces,
        "tops": film.tops,
        "screen": film.screen(_FRAME, trace.title).svg().split(_FRAME),
        "slide": film.slide(_FRAME, trace.title).on_paper().svg().split(_FRAME),
        "lanes": [
            (n.name, not is_scalar(n) and n.index, n.dtype, n.data.hex(), n.step, n.copied, n.parts)
            for n in film.flow.lanes
        ],
    }
    return zlib.compress(
        json.dumps(contents, separators=(",", ":"), check_circular=False).encode(), 1
    )


@lru_cache(maxsize=64)
def _source_lines(file: str, source: str) -> list[str]:
    lexer = _LEXERS.get(file.rpartition(".")[2].lower(), PythonLexer)(stripnl=False)
    return highlight(source, lexer, HtmlFormatter(nowrap=True)).split("\n")[:-1]


def fragment(film: bytes, state: dict[str, object], fallback: str) -> str:
    """Return HTML that holds a working stepper, or shows `fallback` where no script runs."""
    smallest = base64.b64encode(zlib.compress(zlib.decompress(film), 6)).decode()
    return (
        f"<style>{STYLE}</style>"
        f'<div data-neonbook-film="{smallest}" data-state="{escape(json.dumps(state))}">'
        f"{fallback}</div>"
        f'<script type="module">{SCRIPT}\nmountPage();</script>'
    )


def page(title: str, body: str) -> str:
    """Return a whole HTML document, which follows the system's light or dark theme."""
    style = (
        ":root { color-scheme: light dark; }"
        "body { max-width: 1000px; margin: 1em auto; padding: 0 1em; "
        "font-family: system-ui, sans-serif; }"
    )
    return document(title, style, f"<h2>{escape(title)}</h2>{body}")
