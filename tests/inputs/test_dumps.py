import numpy as np
import pytest

from neonbook.inputs.dumps import load_dump

X = np.arange(-24, 24, dtype=np.int8).reshape(2, 2, 3, 4)


def test_npy_describes_itself_whatever_its_name(tmp_path):
    with (tmp_path / "x.bin").open("wb") as file:
        np.save(file, np.asfortranarray(X))
    np.testing.assert_array_equal(load_dump(tmp_path / "x.bin", np.uint8, None), X, strict=True)


def test_raw_dump_of_several_images(tmp_path):
    X.tofile(tmp_path / "x.raw")
    np.testing.assert_array_equal(load_dump(tmp_path / "x.raw", np.int8, (2, 3, 4)), X, strict=True)
    with pytest.raises(ValueError, match="48 bytes, but 5×3×4 int8 values take 60"):
        load_dump(tmp_path / "x.raw", np.int8, (5, 3, 4))
    with pytest.raises(ValueError, match="give the shape"):
        load_dump(tmp_path / "x.raw", np.int8, None)


def test_pickles_truncated_files_and_text_are_refused(tmp_path):
    file = tmp_path / "x.npy"
    np.save(file, np.array([{}]))
    with pytest.raises(ValueError, match="Python objects"):
        load_dump(file, np.int8, None)
    np.save(file, X)
    whole = file.read_bytes()
    for size in range(len(whole)):
        file.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"np\.save"):
            load_dump(file, np.int8, (1, 1, 1))
    (tmp_path / "x.csv").write_text("1,2,3\n")
    with pytest.raises(ValueError, match="neither"):
        load_dump(tmp_path / "x.csv", np.int8, (1, 2, 3))
