"""Every operation as a Python method. The classes are handed a transport, and know nothing of HTTP."""
