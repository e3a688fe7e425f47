"""These tests use the one device that this process chooses."""

import ctypes
import gc
from pathlib import Path

import pytest

import cufc

ctypes.CDLL("libgomp.so.1")  # before PyTorch loads its own, which is older


@pytest.fixture(scope="session")
def library():
    return cufc.load(Path(__file__).with_name("sample.cuf"), flags=["-fcheck=bounds"])


@pytest.fixture
def sample(library):
    return library.sample


@pytest.fixture
def objects():
    """Loading it again makes it the library in which pickles open."""
    return cufc.load(Path(__file__).with_name("objects.cuf"))


@pytest.fixture
def models(objects):
    return objects.models


@pytest.fixture
def shapes(objects):
    return objects.shapes


@pytest.fixture
def ended(models):
    """Gives how many objects with an id have been finalized in this test."""
    gc.collect()
    models.ended = 0
    return lambda id: models.ended[id - 1]
