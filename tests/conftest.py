import pytest

import neonbook as nb


@pytest.fixture(params=nb.backends())
def backend(request):
    """Runs the test on each back end that this CPU has."""
    with nb.use_backend(request.param):
        yield request.param


@pytest.fixture
def threads():
    """Gives `set_num_threads`, and undoes it afterwards."""
    before = nb.get_num_threads()
    yield nb.set_num_threads
    nb.set_num_threads(before)
