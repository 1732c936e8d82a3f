import pytest

from scripts.generate import ROOT, generated_files

FILES = generated_files()


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_generated_file_matches_the_operations(path):
    assert path.read_text() == FILES[path], "Run `python -m scripts.generate`."
