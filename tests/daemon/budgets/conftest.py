from tests.support.homes import open_home  # noqa: F401
