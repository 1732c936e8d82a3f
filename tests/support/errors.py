import pytest

from timon_lab import TimonError


def refused(code, match=None):
    return pytest.raises(TimonError, match=match, check=lambda error: error.code == code)
