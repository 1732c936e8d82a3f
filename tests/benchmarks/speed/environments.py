"""A virtual environment for each product, with what a user's plain install brings."""

import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FOLDER = ROOT / ".cache" / "speed"
LAB = "jupyterlab>=4.7,<5"
PACKAGES = {"bare": [LAB], "peer": [LAB, "jupyter-ai>=3,<4"], "timon": [f"{ROOT}[claude]"]}


def program(environment, name="python"):
    return str(FOLDER / environment / "bin" / name)


def install():
    for name, packages in PACKAGES.items():
        print(f"Installing {' '.join(packages)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", FOLDER / name], check=True)
        subprocess.run([program(name, "pip"), "install", "--quiet", *packages], check=True)


def versions():
    [packages] = (FOLDER / "peer").glob("lib/*/site-packages")
    installed = {each.name.replace("_", "-"): each.version for each in distributions(path=[str(packages)])}
    return f"Jupyter AI {installed['jupyter-ai']}, JupyterLab {installed['jupyterlab']}"
