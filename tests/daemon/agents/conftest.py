import uuid

import pytest


@pytest.fixture
def unique():
    """Makes names that no other test on the shared server has."""
    suffix = uuid.uuid4().hex[:6]
    return lambda name: f"{name}-{suffix}"
