import json


def notebook(cells, run="first", ids=True):
    """From sources by ID. Outputs, counts and metadata all differ between runs."""
    made = [
        {
            "cell_type": "code",
            "execution_count": len(run) + place,
            "metadata": {"execution": {"iopub.status.busy": run}},
            "outputs": [{"name": "stdout", "output_type": "stream", "text": [f"{run}: {source}"]}],
            "source": source.splitlines(keepends=True),
        }
        | ({"id": name} if ids else {})
        for place, (name, source) in enumerate(cells.items())
    ]
    metadata = {"language_info": {"name": "python", "version": run}}
    whole = {"cells": made, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5 if ids else 4}
    return (json.dumps(whole, indent=1, sort_keys=True) + "\n").encode()


def sources(content):
    return ["".join(cell["source"]) for cell in json.loads(content)["cells"]]
