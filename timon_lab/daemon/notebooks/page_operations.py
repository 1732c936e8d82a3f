from .workshop import Notebooks


class PageOperations:
    def __init__(self, notebooks: Notebooks) -> None:
        self._notebooks = notebooks
