"""The discretized-window core. It knows no files and no Prolog."""
