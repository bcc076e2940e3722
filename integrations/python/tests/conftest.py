import json
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The rows of corpus/, with what the Rust library answers."""
    rows = [json.loads(line) for line in Path(os.environ["REFERENCE"]).read_bytes().splitlines()]
    assert len(rows) > 100
    return rows
