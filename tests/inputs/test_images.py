import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

import neonbook as nb
from neonbook.inputs.images import load_preview

RGB = np.random.default_rng(0).integers(0, 256, (6, 10, 3), np.uint8)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file


@pytest.mark.parametrize("name", ["no extension", "wrong.jpg", "~a <b>&é 猫 $x$.PNG"])
def test_any_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(RGB).save(tmp_path / name, "PNG")
    image = nb.load_image(name)
    np.testing.assert_array_equal(image, RGB, strict=True)
    assert image.flags.writeable


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_exif_rotation(format, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    upright = np.rot90(nb.load_image(saved(Image.fromarray(RGB), format)), turns)
    image, size = load_preview(saved(Image.fromarray(RGB), format, exif=exif))
    np.testing.assert_array_equal(image, upright)
    assert size == upright.shape[:2]


@pytest.mark.parametrize(
    ("format", "dtype"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2"), ("PPM", "<i4")]
)
def test_sixteen_bits_are_scaled(format, dtype):
    image = Image.fromarray(np.array([[0, 256, 32768, 65535]], dtype))
    assert nb.load_image(saved(image, format)).tolist() == [[0, 1, 128, 255]]


def test_floats_are_scaled_or_refused():
    image = Image.fromarray(np.float32([[0, 0.2, 1]]))
    assert nb.load_image(saved(image, "TIFF")).tolist() == [[0, 51, 255]]
    for bad in (2, -1, np.nan):
        with pytest.raises(ValueError, match="scale them"):
            nb.load_image(saved(Image.fromarray(np.float32([[0, bad]])), "TIFF"))


def test_every_kind_of_transparency_lies_over_white():
    rgba = Image.fromarray(np.uint8([[[255, 0, 0, 0], [0, 0, 0, 128], [1, 2, 3, 255]]]))
    assert nb.load_image(saved(rgba)).tolist() == [[[255] * 3, [127] * 3, [1, 2, 3]]]
    assert nb.load_image(saved(rgba.convert("LA"))).tolist() == [[255, 127, 2]]
    palette = Image.frombytes("P", (2, 1), b"\0\1")
    palette.putpalette([9, 9, 9, 10, 20, 30])
    for format in ("PNG", "GIF"):
        file = saved(palette, format, transparency=0)
        assert nb.load_image(file).tolist() == [[[255] * 3, [10, 20, 30]]]
    deep = Image.fromarray(np.uint16([[7, 257]]))
    assert nb.load_image(saved(deep, transparency=7)).tolist() == [[255, 1]]


def test_cmyk_one_bit_and_grey():
    cyan = saved(Image.new("CMYK", (1, 1), (255, 0, 0, 0)), "JPEG")
    assert nb.load_image(cyan).tolist() == [[[0, 255, 255]]]
    stale = saved(Image.new("CMYK", (1, 1), (255, 0, 0, 0)), "JPEG", icc_profile=b"not for inks")
    assert nb.load_image(stale).tolist() == [[[0, 255, 255]]]
    assert nb.load_image(cyan, grey=True).tolist() == [[179]]
    assert nb.load_image(saved(Image.new("1", (2, 1), 1))).tolist() == [[255, 255]]


@pytest.mark.parametrize("side", [13_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    data = bytearray(saved(Image.new("L", (1, 1))).getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ValueError, match="more than 150,000,000 pixels"):
        nb.load_image(io.BytesIO(data))


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about damaged tags
@pytest.mark.parametrize("format", ["PNG", "JPEG", "BMP"])
def test_damaged_images_load_or_are_refused(format):
    rng, refused = np.random.default_rng(0), 0
    whole = np.frombuffer(saved(Image.fromarray(RGB), format).getvalue(), np.uint8)
    for _ in range(150):
        data = whole.copy()
        data[rng.integers(0, len(data), 3)] = rng.choice([0, 1, 2, 255], 3)
        try:
            assert nb.load_image(io.BytesIO(data.tobytes())).dtype == np.uint8
        except ValueError as error:
            assert "the file" in str(error)
            refused += 1
    assert refused > 10


def test_bad_arguments(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        nb.load_image(tmp_path / "missing.png")
    with pytest.raises(IsADirectoryError):
        nb.load_image(tmp_path)
    with pytest.raises(TypeError, match="path must be a file name"):
        nb.load_image(RGB)
    with pytest.raises(TypeError, match="grey"):
        nb.load_image(io.BytesIO(), grey="no")
    with pytest.raises(ValueError, match="not an image"):
        nb.load_image(io.BytesIO(b"hello"))
    with pytest.raises(ValueError, match="truncated"):
        nb.load_image(io.BytesIO(saved(Image.fromarray(RGB)).getvalue()[:100]))
