"""Prints the file of replies that it is given."""

import sys
import time
from pathlib import Path

print(Path(sys.argv[1]).read_text(), flush=True)
time.sleep(20)
