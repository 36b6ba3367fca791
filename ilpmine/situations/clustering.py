"""K-means with HMMs as centroids."""

import warnings

import numpy as np

from ilpmine.core.errors import InputError
from ilpmine.core.progress import stage
from ilpmine.core.types import Floats, Ints
from ilpmine.situations.fitting import fit_hmm
from ilpmine.situations.hmm import Hmm, score_stacked
from ilpmine.situations.labels import no_labels
from ilpmine.situations.model import SituationModel
from ilpmine.situations.scaling import Scaler
from ilpmine.situations.stream import FrameLayout
from ilpmine.situations.training import TrainingPlan, train_model
from ilpmine.situations.training_windows import TrainingWindows

DEFAULT_CLUSTERS = 12
CLUSTERS_PER_SITUATION = 3
FEWEST_WINDOWS = 4

_STATES = 2
_ROUNDS = 10
_ITERATIONS_PER_ROUND = 3
_SETTLED_SHARE = 0.01
_WINDOWS_PER_CLUSTER = 8


def cluster_windows(windows: Floats, n_clusters: int, seed: int) -> Ints:
    """Each unscaled window's cluster, numbered by falling size.

    Windows go to the HMM under which they are most likely, and the HMMs are refitted, until
    hardly any window moves. Few windows get fewer clusters, and a cluster that empties is dropped.
    """
    scaled = Scaler.fit(windows.reshape(-1, windows.shape[2]))(windows)
    n_clusters = min(n_clusters, max(2, len(windows) // _WINDOWS_PER_CLUSTER))
    assigned = _first_assignment(scaled, n_clusters, seed)
    centroids: dict[int, Hmm] = {}
    with stage("Clustering", _ROUNDS) as advance:
        for _ in range(_ROUNDS):
            centroids = {
                cluster: fit_hmm(
                    scaled[assigned == cluster],
                    _STATES,
                    start=centroids.get(cluster),
                    iterations=_ITERATIONS_PER_ROUND,
                )
                for cluster in np.unique(assigned).tolist()
            }
            nearest = score_stacked(list(centroids.values()), scaled).argmax(axis=1)
            assigned, before = np.array(list(centroids))[nearest], assigned
            advance()
            if np.mean(assigned != before) <= _SETTLED_SHARE:
                break
    return np.argsort(np.argsort(-np.bincount(assigned), kind="stable"))[assigned]


def _first_assignment(scaled: Floats, n_clusters: int, seed: int) -> Ints:
    """Ordinary k-means on window means and spreads, which starts far better than chance."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    summaries = np.hstack([scaled.mean(axis=1), scaled.std(axis=1)])
    with warnings.catch_warnings():
        # Identical windows give fewer clusters than were asked for, which is as it should be.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(n_clusters, n_init=1, random_state=seed).fit_predict(summaries)


def cluster_model(
    pool: TrainingWindows, layout: FrameLayout, n_clusters: int, seed: int
) -> SituationModel | None:
    """A model whose situations are the clusters of `pool`; None if all windows are alike."""
    if len(pool) < FEWEST_WINDOWS:
        raise InputError(
            f"Only {len(pool)} windows of {layout.window:g} s are free of missing values, and "
            f"clustering needs {FEWEST_WINDOWS}. Give a longer recording or a shorter window."
        )
    assigned = cluster_windows(pool.windows, n_clusters, seed)
    if not assigned.any():
        return None
    digits = len(str(assigned.max() + 1))
    names = np.array([f"cluster_{number + 1:0{digits}}" for number in range(assigned.max() + 1)])
    return train_model(
        pool.labelled(names[assigned]), no_labels(), TrainingPlan(layout, states=_STATES)
    )
