"""Where `api.changes` finds generalized changes."""

from ilpmine.api.situations import generalized_changes

__all__ = ["generalized_changes"]
