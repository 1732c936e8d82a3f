def pytest_xdist_auto_num_workers(config):
    """Each worker starts servers of its own, which pays only for the whole suite.

    Tests wait on other processes for part of their time, so three keep two cores busy.
    """
    return 0 if config.option.file_or_dir or config.option.keyword or config.option.markexpr else 3
