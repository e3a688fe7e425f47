"""These tests use the one device that this process chooses."""

from pathlib import Path

import pytest

import cufc


@pytest.fixture(scope="session")
def library():
    return cufc.load(Path(__file__).with_name("sample.cuf"), flags=["-fcheck=bounds"])


@pytest.fixture
def sample(library):
    return library.sample
