"""Which coded events study.toml means by `subtasks` and `errors`."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain

from ilpmine.core.prose import listed, quoted, suggestion
from ilpmine.io.study.events import DENIALS, NOTHING_WRONG, CodingFile, Event
from ilpmine.io.study.settings import CodingSettings

# A lone letter denies only beside its opposite: `n` may as well stand for a kind of error.
_LETTER_CODES = {"n": {"y", "j", "n"}, "f": {"t", "f"}}


def named_in(section: CodingSettings) -> list[str]:
    """Return every name of subtasks and errors."""
    return [*section.subtasks, *section.errors, *chain(*section.raters.values())]


def is_named(name: str, names: Sequence[str]) -> bool:
    """Tell whether a name is among a user's, in any letter case and with `*` for any text."""
    wanted = (each.strip().casefold().replace("[", "[[]") for each in names)
    return any(fnmatchcase(name.casefold(), pattern) for pattern in wanted)


def _kind(event: Event) -> tuple[str, str, str]:
    return event.tier, event.label, event.modifier


def _spellings(tier: str, label: str, modifier: str = "") -> list[str]:
    qualified = [f"{label}/{modifier}", f"{label}: {modifier}", f"{tier}/{label}/{modifier}"]
    return [*filter(None, [tier, label]), f"{tier}/{label}", *(qualified if modifier else [])]


def selected(events: list[Event], names: Sequence[str]) -> list[Event]:
    """Return the events named by tier, by label, as `tier/label` or as `label/modifier`."""
    kinds = set(map(_kind, events))
    wanted = {kind for kind in kinds if any(is_named(s, names) for s in _spellings(*kind))}
    return [event for event in events if _kind(event) in wanted]


def affirmed(events: list[Event], names: list[str], labels: Mapping[str, set[str]]) -> list[Event]:
    """Return the events that do not say "no error". `labels` has each tier's, in lower case."""

    def denies(event: Event) -> bool:
        letters = _LETTER_CODES.get(event.label.casefold())
        is_nothing = event.modifier.casefold() in NOTHING_WRONG and not _is_spelt_out(event, names)
        return event.denies_error or is_nothing or bool(letters and labels[event.tier] <= letters)

    return [event for event in events if not denies(event)]


def _is_spelt_out(event: Event, names: list[str]) -> bool:
    """Whether study.toml chooses an event by its modifier."""
    plain = _spellings(event.tier, event.label)
    return bool(selected([event], [n for n in names if not any(is_named(s, [n]) for s in plain)]))


def choice_problems(files: list[CodingFile], section: CodingSettings) -> list[str]:
    """Return what is wrong with the names under `[codings]`, given these files."""
    kinds = {_kind(event) for file in files for event in file.events}
    kinds |= {(tier, "", "") for file in files for tier in file.tiers or []}
    names = {name for kind in kinds for name in _spellings(*kind)}
    offered = sorted({tier or label for tier, label, _ in kinds} - {""})
    is_plain = all(file.is_plain for file in files) and not any(tier for tier, *_ in kinds)
    if not named_in(section) and not is_plain:
        return [
            f"study.toml: say which of {listed(offered)} in the codings are errors: "
            '[codings] errors = ["..."].'
        ]
    unknown = [
        f"study.toml: [codings] names {quoted(name)}, but the codings have only {listed(offered)}."
        f"{suggestion(name, offered) or suggestion(name, names) or ' Correct the name.'}"
        for name in named_in(section)
        if not any(is_named(each, [name]) for each in names)
    ]
    return unknown or _unclear_modifiers(files, [*section.errors, *chain(*section.raters.values())])


def _unclear_modifiers(files: list[CodingFile], names: list[str]) -> list[str]:
    """A modifier `no` may answer "was it an error?", or "was it corrected?"."""
    unclear = {
        event.label: event
        for file in files
        for event in selected(file.events, names)
        if event.modifier.casefold() in DENIALS - NOTHING_WRONG and not _is_spelt_out(event, names)
    }
    return [
        f"{event.place}: it is not clear whether {quoted(label)} with the modifier "
        f"{quoted(event.modifier)} is an error. Under [codings] errors in study.toml, write "
        f'"{label}/*" to count every one, or name those that count, as in "{label}/yes".'
        for label, event in unclear.items()
    ]
