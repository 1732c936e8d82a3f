"""A package, so that its files share one browser, which closes before any other test runs."""
