from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Only tests that read it may skip."""
    if not SHARED.is_dir():
        pytest.skip("no public data beside the checkout")
    return SHARED
