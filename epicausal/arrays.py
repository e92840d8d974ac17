"""Names for array types, and a guard against dividing by zero."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

TINY = 1e-30  # single precision holds it too
