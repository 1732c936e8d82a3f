from .workshop import Notebooks


class NotebookOperations:
    def __init__(self, notebooks: Notebooks) -> None:
        self._notebooks = notebooks
