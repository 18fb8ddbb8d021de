"""Lets compiled functions and methods be pickled by name, as Python's own are.

So `pool.map(gmrf.Field.variances, fields)` works. Their types are nanobind's, which has no rule.
"""

import copyreg
from operator import attrgetter

from gmrf import _core

for _function in (_core.version, _core.Field.variances):
    copyreg.pickle(type(_function), attrgetter("__qualname__"))
