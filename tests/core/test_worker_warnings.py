from ilpmine.core.parallel import run_parallel
from ilpmine.core.progress import Collector, listening, warn


def test_warnings_from_other_processes_reach_the_listener_in_order():
    collector = Collector()
    with listening(collector):
        run_parallel(warn, ["first", "second"], jobs=2)
    assert collector.warnings == ["first", "second"]
