"""The frame of a saved HTML page."""

from neonbook.pictures.svg import escape


def document(title: str, style: str, body: str) -> str:
    """Return a whole page. `title` is plain text, `style` is CSS and `body` is HTML."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style></head><body>{body}</body></html>\n"
    )
