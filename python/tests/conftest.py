import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def helpdesk():
    return ROOT / "examples" / "helpdesk.csv"


@pytest.fixture
def data():
    return ROOT / "tests" / "data"


@pytest.fixture
def command():
    """Runs the command that KG_MEMORY names, or else this checkout's, and returns what it printed."""
    checkout = ["cargo", "run", "--quiet", "--manifest-path", ROOT / "Cargo.toml", "--features", "sqlite", "--"]
    program = [os.environ["KG_MEMORY"]] if "KG_MEMORY" in os.environ else checkout

    def run(*words, cwd=ROOT):
        return subprocess.run(
            [*program, *map(str, words)], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    return run
