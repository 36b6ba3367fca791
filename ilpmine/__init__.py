"""Readable, tested rules for when micro-errors occur in VR session logs."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Resolved on first use, so that importing ilpmine loads none of its heavy dependencies.
_HOMES = {
    "InputError": "core.errors",
    "cluster": "core.parallel",
    "check": "api.study",
    "init_study": "api.study",
    "simulate_study": "api.simulation",
    "mine": "api.mining",
    "apply": "api.mining",
    "compare": "api.comparison",
    "confirm": "api.confirming",
    "plan": "api.planning",
    "demo": "api.mining",
    "load_result": "api.saved",
    "learn_theory": "api.learning",
    "RuleLearner": "api.estimator",
    "find_changes": "api.changes",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ilpmine' has no attribute {name!r}")
    return getattr(import_module(f"ilpmine.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
