"""Real servers with a real small model. Deselect their tests with `-m "not real"`."""

import os

import pytest

from scripts.local_server import Unavailable, serve


def pytest_configure(config):
    config.addinivalue_line("markers", "real: needs a real local server, which is set up on first use")


def started(server):
    try:
        with serve(server) as base_url:
            yield base_url
    except Unavailable as reason:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(reason))


@pytest.fixture(scope="session")
def llama_cpp():
    yield from started("llama.cpp")


@pytest.fixture(scope="session")
def ollama():
    yield from started("ollama")
