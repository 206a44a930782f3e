"""Fixtures that several test files use."""

import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def models_directory(tmp_path_factory):
    """The exports of paddle_models. A subprocess makes them, so that pytest doesn't import Paddle."""
    directory = tmp_path_factory.mktemp("models")
    subprocess.run([sys.executable, "-m", "paddle_models", directory], check=True)
    return directory


@pytest.fixture
def temporary_cache(models_directory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(models_directory / "cache"))
