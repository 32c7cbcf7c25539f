"""A control that takes a file, by upload or by path, and says what became of it."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from neonbook.pictures.svg import escape

MAX_UPLOAD_BYTES = 500_000_000


class UploadButton(anywidget.AnyWidget):
    """Sends the chosen file to the kernel in pieces, as custom messages."""

    _esm = Path(__file__).with_name("upload.js")
    description = traitlets.Unicode().tag(sync=True)
    max_bytes = traitlets.Int(MAX_UPLOAD_BYTES).tag(sync=True)


class FileSource(widgets.VBox):
    """An upload button, a path box and a status line.

    `read` gets the path of each file that is chosen and returns a description of it. If it raises
    for a bad file, the status line shows why.
    """

    def __init__(self, what: str, read: Callable[[Path], str]) -> None:
        self._read = read
        self._received = bytearray()
        self._folder = tempfile.TemporaryDirectory(prefix="neonbook-")
        self.upload = UploadButton(description=f"Upload {what}")
        self.path = widgets.Text(placeholder="or type a path and press Enter")
        self.path.continuous_update = False
        self.status = widgets.HTML()
        self.upload.on_msg(self._receive)
        self.path.observe(self._open_typed, "value")
        row = widgets.HBox([self.upload, self.path], layout={"flex_flow": "row wrap"})
        super().__init__([row, self.status])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def _open_typed(self, change: Any) -> None:
        # A file manager's "Copy as path" adds the quotes.
        if typed := change.new.strip().strip("\"'"):
            self._load(Path(typed), Path(typed).name)

    def _receive(self, _: UploadButton, piece: dict[str, Any], buffers: list[memoryview]) -> None:
        name = piece["name"]
        if piece["size"] > MAX_UPLOAD_BYTES:
            self._say(f"⚠ {name} is over {MAX_UPLOAD_BYTES // 10**6} MB; type its path instead")
            return
        self._received[piece["offset"] :] = b"".join(buffers)
        if len(self._received) == piece["size"]:
            # The browser's name for the file is only ever shown, never used as a path.
            file = Path(self._folder.name, "upload")
            file.write_bytes(self._received)
            self._received.clear()
            self.path.value = ""
            self._load(file, name)

    def _load(self, file: Path, name: str) -> None:
        try:
            self._say(f"{name}: {self._read(file)}")
        except (ValueError, TypeError, OSError, ImportError) as error:
            self._say(f"⚠ {error}".replace(repr(str(file)), repr(name)))

    def _say(self, text: str) -> None:
        self.status.value = f'<span role="status">{escape(text)}</span>'
