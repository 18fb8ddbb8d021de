#!python
"""Installed as the command `gmrf`: starts the program, which lies inside the package."""

import os
import signal
import sys
from importlib.machinery import PathFinder

# Finding the package, unlike importing it, does not load NumPy.
package = PathFinder.find_spec("gmrf")
if package is None or package.origin is None:
    sys.exit("gmrf: the Python package gmrf, which holds the program, is not installed")
# Python ignores these signals, and the program would inherit that.
for ignored in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(ignored, signal.SIG_DFL)
program = os.path.join(os.path.dirname(package.origin), "gmrf")
os.execv(program, [program, *sys.argv[1:]])
