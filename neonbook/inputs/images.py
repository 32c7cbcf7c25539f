"""Image files as uint8 arrays, the way a viewer shows them."""

import io
import warnings
from contextlib import suppress
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from neonbook.inputs.paths import PathLike, existing_file
from neonbook.operators.checks import true_or_false

MAX_PIXELS = 150_000_000
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap height and width


def load_image(path: PathLike | IO[bytes], *, grey: bool = False) -> np.ndarray:
    """Read an image file of any format that Pillow knows, whatever its name.

    EXIF rotation is applied, palettes and CMYK become RGB, alpha is laid over white, and 16-bit
    values are scaled to 8 bits. Of an animation, the first frame is read.

    Parameters
    ----------
    path : str, Path or binary file
        The image, of at most 150 million pixels.
    grey : bool
        Convert a colour image to its brightness.

    Returns
    -------
    ndarray of uint8
        ``[H, W]`` for a grey image, ``[H, W, 3]`` for a colour one.

    Examples
    --------
    >>> import io, numpy as np, neonbook as nb
    >>> from PIL import Image
    >>> file = io.BytesIO()
    >>> Image.fromarray(np.uint16([[0, 256, 32768, 65535]])).save(file, "PNG")
    >>> nb.load_image(file)
    array([[  0,   1, 128, 255]], dtype=uint8)
    """
    return load_preview(path, grey=true_or_false("grey", grey))[0]


def load_preview(
    path: PathLike | IO[bytes], *, grey: bool = False, max_side: int | None = None
) -> tuple[np.ndarray, tuple[int, int]]:
    """Return the image shrunk to fit `max_side`, and its full (height, width)."""
    if isinstance(path, io.TextIOBase):
        raise TypeError("path is a file opened as text; open it with mode 'rb'")
    if hasattr(path, "read"):
        return _decode(path, "the file", grey, max_side)  # type: ignore[arg-type]
    with existing_file(path).open("rb") as file:
        return _decode(file, repr(file.name), grey, max_side)


def _decode(
    file: IO[bytes], name: str, grey: bool, max_side: int | None
) -> tuple[np.ndarray, tuple[int, int]]:
    try:
        # Pillow warns from 89 million pixels, which a phone's camera passes.
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image: Image.Image = Image.open(file)
            width, height = image.size
            if width * height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if max_side:
                image.draft(None, (max_side, max_side))  # JPEG decodes straight to a smaller size
            drafted = image.size
            sideways = image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
            ImageOps.exif_transpose(image, in_place=True)
        if sideways and image.size != drafted:  # a TIFF reports its upright size from the start
            width, height = height, width
        image = _flatten(image)
    except Image.DecompressionBombError:
        raise ValueError(
            f"{name} has more than {MAX_PIXELS:,} pixels; shrink or crop it first"
        ) from None
    except UnidentifiedImageError:
        raise ValueError(
            f"{name} is not an image in a format that Pillow reads; save it as PNG or JPEG"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many types on damaged data
        raise ValueError(f"cannot read {name} as an image: {error}") from error
    if max_side:
        image.thumbnail((max_side, max_side))
    return np.array(image.convert("L") if grey else image), (height, width)


def _flatten(image: Image.Image) -> Image.Image:
    """Bring any of Pillow's modes to opaque "L" or "RGB"."""
    if image.mode.startswith(("I", "F")):
        return _to_eight_bits(image)
    if image.mode == "CMYK" and (inks := image.info.get("icc_profile")):
        profiles = io.BytesIO(inks), ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # viewers, too, ignore a profile that does not suit
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if not image.has_transparency_data:
        return image.convert(mode)
    layer = image.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer).convert(mode)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey values, which Pillow's own conversion would clip at 255."""
    values = np.asarray(image)
    white = 1 if image.mode == "F" else 65535
    if not (values.min() >= 0 and values.max() <= white):
        raise ValueError(
            f"its {values.dtype} values run from {values.min()} to {values.max()}, outside "
            f"0 to {white}; scale them to uint8 yourself"
        )
    scaled = np.rint(values.astype(np.float32) * np.float32(255 / white)).astype(np.uint8)
    if "transparency" in image.info:
        scaled[values == image.info["transparency"]] = 255
    return Image.fromarray(scaled)
