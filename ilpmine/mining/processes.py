"""The second process of `mine` and `compare`. Nothing heavy is imported, so it can start first."""

from contextlib import AbstractContextManager

from ilpmine.core.second_process import SecondProcess, second_process

_PRELOAD = "sklearn.ensemble", "ilpmine.mining.validation", "ilpmine.mining.miner:warm_up"


def second_miner(jobs: int | None, folds: int | None) -> AbstractContextManager[SecondProcess]:
    """It grows the forests and shares the folds, and gets ready while the study is read."""
    return second_process(1 if folds == 0 else jobs, *_PRELOAD)
