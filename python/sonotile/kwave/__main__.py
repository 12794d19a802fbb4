"""`python -m sonotile.kwave SCRIPT [ARGUMENT...]`"""

import runpy
import sys
from pathlib import Path

from sonotile.kwave import activate

if len(sys.argv) < 2 or not Path(sys.argv[1]).exists():
    sys.exit("usage: python -m sonotile.kwave SCRIPT [ARGUMENT...], where SCRIPT is a Python file")
del sys.argv[0]
# As when Python runs the script itself, its own folder comes first.
sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
activate()
runpy.run_path(sys.argv[0], run_name="__main__")
