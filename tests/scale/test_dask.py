"""An image in a file, filtered in chunks on a local cluster, equals the single call."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import neonbook as nb
from neonbook.bench.cases import prepare


@pytest.fixture(scope="module", autouse=True)
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    scratch = tmp_path_factory.mktemp("dask")
    with LocalCluster(n_workers=2, local_directory=scratch, **options) as cluster, Client(cluster):
        yield


def in_chunks(function, array, chunks, depth, folder):
    da.to_npy_stack(folder, da.from_array(array, chunks=chunks))
    stored = da.from_npy_stack(folder).rechunk(chunks)
    result = stored.map_overlap(function, depth=depth, boundary="none", meta=array[:0])
    return result.compute()


@pytest.mark.parametrize("border", ["replicate", "constant", "reflect101"])
def test_filter(tmp_path, border):
    rng = np.random.default_rng(0)
    image = rng.integers(0, 256, (301, 259, 3), np.uint8)  # the last chunks are thinner than a halo
    function = partial(nb.filter2d, kernel=rng.integers(-3, 9, (5, 9)), border=border)
    result = in_chunks(function, image, (100, 128, -1), (2, 4, 0), tmp_path)
    np.testing.assert_array_equal(result, function(image))


def test_depthwise_layer(tmp_path):
    job = prepare("depthwise:90x70x12,5,1")
    result = in_chunks(job.ours.func, job.source[0], (32, 32, -1), (2, 2, 0), tmp_path)
    np.testing.assert_array_equal(result, job.ours()[0])
