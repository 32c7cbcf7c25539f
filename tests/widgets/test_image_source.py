import io

import numpy as np
from PIL import Image

from neonbook.widgets.image_source import ImageSource


def upload(source, name, data, piece=100):
    for offset in range(0, max(len(data), 1), piece):
        message = {"name": name, "size": len(data), "offset": offset}
        source.upload._handle_custom_msg(message, [memoryview(data[offset : offset + piece])])


def test_a_large_photo_is_shrunk(tmp_path):
    Image.new("RGB", (6000, 4000), "white").save(tmp_path / "big photo.jpg")
    source = ImageSource(grey=True, max_side=300)
    seen = []
    source.observe(lambda change: seen.append(change.new.shape), "image")
    source.path.value = f' "{tmp_path / "big photo.jpg"}" '
    assert seen == [(200, 300)]
    assert "6000×4000 pixels, shrunk to 300×200" in source.status.value


def test_upload_in_pieces():
    pixels = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    source = ImageSource()
    upload(source, "../<b>.png", file.getvalue())
    np.testing.assert_array_equal(source.image, pixels)
    assert "../&lt;b&gt;.png: 12×9 pixels<" in source.status.value


def test_a_bad_file_keeps_the_image_and_says_why():
    image = np.zeros((2, 2), np.uint8)
    source = ImageSource(image)
    upload(source, "<i>.png", b"")
    assert "&lt;i&gt;.png&#x27; is not an image" in source.status.value
    source.path.value = "missing.png"
    assert "No such file" in source.status.value
    source.upload._handle_custom_msg({"name": "film", "size": 2**33, "offset": 0}, [])
    assert "type its path" in source.status.value
    assert source.image is image
