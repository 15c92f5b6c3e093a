"""Import this before starting Dask. Run it to have the `dask` command.

On Windows, Dask sets its clock by waiting for five equal readings of time.time(). Windows's clock
ticks every 16 ms, but Wine's is so fine that Dask would wait for ever.
"""

import os
import time

from dask.__main__ import main
from distributed import metrics

if os.name == "nt" and "WINEPREFIX" in os.environ:
    metrics.time.__self__.base_timer = lambda: round(time.time(), 2)

if __name__ == "__main__":
    main()
