import numpy as np
import pytest

import neonbook as nb
from neonbook.inputs.dumps import layer_input, read_dump

X = np.arange(-24, 24, dtype=np.int8).reshape(2, 2, 3, 4)
LAYER = nb.DepthwiseConv2D(
    np.ones((1, 1, 4)),
    input_quant=nb.Quant(1),
    weight_scales=1,
    output_quant=nb.Quant(1),
    input_shape=(1, 2, 3, 4),
    dtype=np.int8,
)


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.ravel(), X.transpose(0, 3, 1, 2)])
def test_npy_describes_itself_whatever_its_name(tmp_path, array):
    with (tmp_path / "x.bin").open("wb") as file:
        np.save(file, array)
    np.testing.assert_array_equal(layer_input(read_dump(tmp_path / "x.bin"), LAYER), X, strict=True)


def test_raw_dump_of_several_images(tmp_path):
    X.tofile(tmp_path / "x.raw")
    dump = read_dump(tmp_path / "x.raw")
    np.testing.assert_array_equal(layer_input(dump, LAYER), X, strict=True)
    assert layer_input(dump, LAYER, (4, 3)).shape == (1, 4, 3, 4)
    with pytest.raises(ValueError, match="48 values, but the layer takes 5×3×4, which is 60"):
        layer_input(dump, LAYER, (5, 3))
    with pytest.raises(ValueError, match="size open"):
        layer_input(dump, LAYER.replace(input_shape=None))
    with pytest.raises(ValueError, match="holds uint8, but the layer takes int8"):
        layer_input(X.view(np.uint8), LAYER)


def test_pickles_truncated_files_and_text_are_refused(tmp_path):
    file = tmp_path / "x.npy"
    np.save(file, np.array([{}]))
    with pytest.raises(ValueError, match="Python objects"):
        read_dump(file)
    np.save(file, X)
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"np\.save"):
            read_dump(file)
    (tmp_path / "x.csv").write_text("1,2,3\n")
    with pytest.raises(ValueError, match="neither"):
        read_dump(tmp_path / "x.csv")


def test_an_oversized_dump_is_refused_unread(tmp_path):
    with (tmp_path / "x.bin").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(ValueError, match="limit is 2 GiB"):
        read_dump(tmp_path / "x.bin")


@pytest.mark.filterwarnings("ignore")  # NumPy's, about headers in an old style
def test_damaged_headers_are_read_or_refused(tmp_path):
    file, rng, refused = tmp_path / "x.npy", np.random.default_rng(0), 0
    np.save(file, X)
    whole = np.fromfile(file, np.uint8)
    for _ in range(200):
        data = whole.copy()
        data[rng.integers(0, 80, 2)] = rng.choice(list(b"09,-() 'iuVU\0\xff"), 2)
        data.tofile(file)
        try:
            assert layer_input(read_dump(file), LAYER).dtype == np.int8
        except ValueError as error:
            assert "; " in str(error)  # ours, with advice, rather than a library's
            refused += 1
    assert refused > 50
