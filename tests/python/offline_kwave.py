"""Importing this imports k-wave-python without its download of the official binaries.

As a script, it runs the script that its first argument names.
"""

import logging
import runpy
import sys
from unittest import mock

# k-wave-python carries on after a download that timed out, and records nothing of it.
logging.disable(logging.WARNING)
with mock.patch("urllib.request.urlretrieve", side_effect=TimeoutError):
    import kwave  # noqa: F401
logging.disable(logging.NOTSET)

if __name__ == "__main__":
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
