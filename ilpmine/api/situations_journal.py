"""Lay a folder of signals out as a journal of days by hours."""

from pathlib import Path

from ilpmine.api.situations_recognition import ModelSource, as_model
from ilpmine.core.errors import InputError
from ilpmine.io.store.output import (
    output_file,
)
from ilpmine.io.store.overwriting import refuse_foreign_page
from ilpmine.io.tables.table import TableSource
from ilpmine.situations.clustering import DEFAULT_CLUSTERS, FEWEST_WINDOWS, cluster_model
from ilpmine.situations.folder import FolderSource, open_folder
from ilpmine.situations.gathering import gather_pool
from ilpmine.situations.options import layout_for

MAX_JOURNAL_MB = 400


def journal(
    folder: FolderSource,
    labels: TableSource | None = None,
    *,
    model: ModelSource | None = None,
    out: Path | str | None = None,
    megabytes: float = 30,
    seed: int = 0,
    jobs: int | None = None,
) -> str:
    """Return the data journal as one offline HTML page.

    Args:
        folder: The signals.
        labels: As for `train`; a journal needs none.
        model: Labels the signals and finds their changes. By default the folder's own clusters
            find the changes, and are shown if there are no labels.
        out: The file to write.
        megabytes: About how much of the page the signals may take; beyond that they are thinned.
        seed: Seeds the first clusters.
        jobs: Processes that work on files; -1 is every core.
    """
    from ilpmine.report.situations.journal import journal_page

    if not 0 < megabytes <= MAX_JOURNAL_MB:
        raise InputError(f"megabytes is {megabytes:g}. Give more than 0, up to {MAX_JOURNAL_MB}.")
    if out is not None:
        refuse_foreign_page(Path(out), "a journal")
    data = open_folder(folder, labels, require_labels=False)
    trained, shown = (None, None) if model is None else (as_model(model), "the model's labels")
    if trained is None:
        layout = layout_for(data.first, None)
        pool = gather_pool(data, layout, jobs)
        if len(pool) >= FEWEST_WINDOWS:
            trained = cluster_model(pool, layout, DEFAULT_CLUSTERS, seed)
        shown = "clusters found without labels" if trained and data.labels.empty else None
    page = journal_page(data, trained, shown, megabytes * 1e6, jobs)
    if out is not None:
        with output_file(Path(out)) as staging:
            staging.write_text(page, encoding="utf-8")
    return page
