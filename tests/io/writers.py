"""Write a study as UXF, ELAN and BORIS do. An annotation is (tier, start, end, label)."""

from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import pandas as pd

OTHER_COMPUTER = "C:\\Users\\lab\\Documents\\kitchen"

SUBTASKS = """participant,session,subtask,start,end,micro_error
P01,P01,cut,0,4,0
P01,P01,pour,4,8,1
P01,P01,stir,8,11.5,0
P02,P02,cut,0,4,1
P02,P02,pour,4,8,0
P02,P02,stir,8,11.5,0
"""


def circle(rate=50, seconds=12):
    """A hand that circles at 0.2 m/s, well away from the origin."""
    time = np.arange(rate * seconds) / rate
    x, y = 1 + 0.2 * np.cos(time), 1 + 0.2 * np.sin(time)
    return pd.DataFrame({"time": time, "x": x, "y": y}).round(6)


def left_out(study):
    return {exclusion.why: exclusion.count for exclusion in study.exclusions}


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def write_uxf(folder, participant, trials, logs, number=1, **csv_options):
    """`trials` has start and end; `logs` has each tracked object's time, x, y and perhaps z."""
    session = folder / participant / f"S{number:03d}"
    rows = []
    for trial, row in enumerate(trials.to_dict("records"), start=1):
        start, end = row.pop("start"), row.pop("end")
        ids = {"experiment": "kitchen", "ppid": participant, "session_num": number}
        counts = {"trial_num": trial, "block_num": 1, "trial_num_in_block": trial}
        rows.append(ids | counts | {"start_time": start, "end_time": end} | row)
        for name, log in logs.items():
            file = f"{name}_movement_T{trial:03d}.csv"
            part = log[trials["start"].iloc[1:].searchsorted(log["time"], "right") == trial - 1]
            part = part.rename(columns={axis: f"pos_{axis}" for axis in "xyz"})
            part = part.assign(rot_x=0, rot_y=0, rot_z=0)
            write(session / "trackers" / file, part.to_csv(index=False, **csv_options))
            place = f"{OTHER_COMPUTER}\\{participant}\\{session.name}\\trackers\\{file}"
            rows[-1][f"{name}_movement_location_0"] = place
    write(session / "trial_results.csv", pd.DataFrame(rows).to_csv(index=False, **csv_options))


def write_eaf(path, annotations, tiers=(), participant=None):
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE="2024-01-01T00:00:00Z", VERSION="3.0")
    SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order = SubElement(root, "TIME_ORDER")
    about = {"LINGUISTIC_TYPE_REF": "default"} | (
        {"PARTICIPANT": participant} if participant else {}
    )
    names = dict.fromkeys([*tiers, *(tier for tier, *_ in annotations)])
    elements = {name: SubElement(root, "TIER", about, TIER_ID=name) for name in names}
    for number, (tier, start, end, label) in enumerate(annotations, start=1):
        slots = {f"TIME_SLOT_REF{side}": f"ts{2 * number + side - 2}" for side in (1, 2)}
        for slot, time in zip(slots.values(), (start, end), strict=True):
            SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(round(time * 1000)))
        holder = SubElement(elements[tier], "ANNOTATION")
        note = SubElement(holder, "ALIGNABLE_ANNOTATION", slots, ANNOTATION_ID=f"a{number}")
        SubElement(note, "ANNOTATION_VALUE").text = label
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default", TIME_ALIGNABLE="true")
    indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree(root).write(path, encoding="UTF-8", xml_declaration=True)
    return path


def clock(seconds):
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{milliseconds / 1000:06.3f}"


def write_rows(path, rows):
    return write(path, "".join("\t".join(map(str, row)) + "\r\n" for row in rows))


def write_elan_rows(path, annotations):
    """ELAN's default export: no header, and each time in two formats."""
    rows = [
        [tier, "", *(form for t in (a, b, b - a) for form in (clock(t), f"{t:.3f}")), label]
        for tier, a, b, label in annotations
    ]
    return write_rows(path, rows)


def write_elan_columns(path, annotations, tiers=("Errors",)):
    """ELAN's export with a column for each tier, repeating the annotations that span a row."""
    tiers = list(dict.fromkeys([*tiers, *(tier for tier, *_ in annotations)]))
    rows = [["Temps de départ - msec", "temps de fin - msec", *tiers]]
    for _, start, end, _ in annotations:
        over = {tier: label for tier, a, b, label in annotations if a <= start and end <= b}
        rows.append([round(start * 1000), round(end * 1000), *(over.get(t, "") for t in tiers)])
    return write_rows(path, rows)


def write_boris_aggregated(path, observations):
    head = "Observation id,Subject,Behavior,Behavioral category,Behavior type,Start (s),Stop (s)"
    rows = [
        [
            name,
            "No focal subject",
            label,
            tier,
            "STATE" if b > a else "POINT",
            f"{a:.3f}",
            f"{b:.3f}",
        ]
        for name, annotations in observations.items()
        for tier, a, b, label in annotations
    ]
    return write_rows(path, [head.split(","), *rows])


def write_boris_tabular(path, observation, annotations, video_s=600.0):
    marks = [
        (round(time, 3), status != "STOP", label, tier, status)
        for tier, a, b, label in annotations
        for time, status in ([(a, "START"), (b, "STOP")] if b > a else [(a, "POINT")])
    ]
    preamble = [["Observation id", observation], [], ["Time offset (s)", "0.0"], []]
    head = ["Time", "Total length", "Subject", "Behavior", "Behavioral category", "Status"]
    rows = [[f"{time:.3f}", video_s, "", *rest] for time, _, *rest in sorted(marks)]
    return write_rows(path, [*preamble, head, *rows])
