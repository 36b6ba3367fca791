"""Recognise, discover and forecast situations in wearable streams.

A folder is `signals/NAME.csv` with `labels.csv`. Wherever one is asked for, a mapping from names
to DataFrames will do, or one signal, with `labels` as another DataFrame.
"""

from ilpmine.api.situations_discovery import cluster, forecast, generalized_changes
from ilpmine.api.situations_features import features, write_features
from ilpmine.api.situations_journal import journal
from ilpmine.api.situations_recognition import evaluate, label, load_model, train

__all__ = [
    "cluster",
    "evaluate",
    "features",
    "forecast",
    "generalized_changes",
    "journal",
    "label",
    "load_model",
    "train",
    "write_features",
]
