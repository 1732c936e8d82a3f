"""What an operator decides for everyone. It comes from Jupyter's configuration, and no operation changes it."""

from traitlets.config import Configurable


class TimonPolicy(Configurable):
    pass
