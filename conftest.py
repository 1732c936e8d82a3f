def pytest_xdist_auto_num_workers(config):
    """Each worker starts servers of its own, which pays only for the whole suite."""
    return 0 if config.option.file_or_dir or config.option.keyword or config.option.markexpr else 2
