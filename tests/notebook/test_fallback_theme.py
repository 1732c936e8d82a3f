import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "labextension" / "src"


def test_a_page_without_jupyterlabs_theme_gets_every_variable_that_the_widgets_use():
    # What stands below a cell is drawn only in JupyterLab.
    sheets = [path.read_text() for path in (SOURCE / "style").glob("*.css") if path.name != "cells.css"]
    used = set(re.findall(r"var\((--jp-[\w-]+)\)", "".join(sheets)))
    given = set(re.findall(r"(--jp-[\w-]+):", (SOURCE / "widget" / "kernelTheme.ts").read_text()))
    assert used and used - given == set()
