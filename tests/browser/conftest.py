import pytest


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright", reason="the dev extra brings Playwright")
    from support import lab

    if not lab.CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    with lab.chromium() as started:
        yield started
