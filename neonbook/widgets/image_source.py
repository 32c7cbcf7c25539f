"""The upload-or-path control of the image explorers."""

from pathlib import Path

import numpy as np
import traitlets

from neonbook.inputs.images import load_preview
from neonbook.pictures.panels import PHOTOGRAPH
from neonbook.widgets.file_source import FileSource


class ImageSource(FileSource):
    """Holds the reader's image in the `image` trait, shrunk so that explorers stay quick.

    Parameters
    ----------
    image : ndarray, optional
        What to hold until the reader chooses a file; by default, matplotlib's sample photograph.
    grey : bool
        Convert files to one channel.
    max_side : int
        The longest side that a file keeps.
    """

    image = traitlets.Instance(np.ndarray)

    def __init__(
        self, image: np.ndarray | None = None, *, grey: bool = False, max_side: int = 512
    ) -> None:
        super().__init__("an image", self._read_image)
        self._grey, self._max_side = grey, max_side
        if image is None:
            self._read_image(PHOTOGRAPH)
        else:
            self.image = image

    def _read_image(self, file: Path) -> str:
        self.image, (height, width) = load_preview(file, grey=self._grey, max_side=self._max_side)
        rows, cols = self.image.shape[:2]
        shrunk = "" if (rows, cols) == (height, width) else f", shrunk to {cols}×{rows}"
        return f"{width}×{height} pixels{shrunk}"
