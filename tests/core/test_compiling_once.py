import numpy as np

from ilpmine.core.compiling import njit
from ilpmine.mining.scene import waypoints


def test_compiled_code_is_kept_for_the_next_run_without_asking():
    waypoints.find_waypoints(np.zeros((9, 2)), np.ones(9), 0.5, 30)
    again = njit(waypoints._stops.py_func)
    again(np.ones(9), 0.5, 3)
    assert sum(again.stats.cache_hits.values()) == 1
