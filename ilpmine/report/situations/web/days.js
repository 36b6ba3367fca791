/* Which recordings share a row of the journal's sheet. The sheet runs on the wearer's clock, so that
   07:00 is in one place before and after that changes. */
"use strict";

const Days = (() => {
  const { DAY, stamp } = Axes;
  const dateOf = (day) => `${stamp(day * DAY).slice(0, 10)} ${new Date(day * DAY * 1000).toUTCString().slice(0, 3)}`;

  const onSheet = ({ chart }, spans) => spans.map(([start, end, ...rest]) => {
    const [from, to] = [Axes.local(chart, start), Axes.local(chart, end)];
    return [from, to > from ? to : from + end - start, ...rest];
  });

  /** One day's signals by the name of their row. Files share one only if they follow each other and
      are not known to be different people's. */
  function byName(signals) {
    const groups = new Map();
    for (const signal of signals) groups.set(signal.wearer, [...groups.get(signal.wearer) ?? [], signal]);
    return [...groups].flatMap(([wearer, own]) => {
      const follow = own.slice(1).every((signal, i) => own[i].recorded.at(-1)[1] <= signal.recorded[0][0] + 1);
      return follow && (wearer || groups.size === 1) ? [[wearer, own]] : own.map((signal) => [signal.name, [signal]]);
    }).sort(([a], [b]) => a.localeCompare(b));
  }

  /** Rows of {title, origin, signals}, with no signals for days left empty. Without dates, one a signal. */
  function layOut({ signals, is_datetime }) {
    if (!is_datetime) return signals.map((signal) => ({ title: signal.name, origin: signal.recorded[0][0], signals: [signal] }));
    const days = new Map();
    for (const signal of signals.toSorted((a, b) => a.recorded[0][0] - b.recorded[0][0])) {
      for (const [start, end] of onSheet(signal, signal.recorded)) {
        for (let day = Math.floor(start / DAY); day * DAY < end - 1e-3; day++) days.set(day, (days.get(day) ?? new Set()).add(signal));
      }
    }
    const isShared = [...days.values()].some((own) => byName([...own]).length > 1);
    return [...days.keys()].sort((a, b) => a - b).flatMap((day, i, all) => {
      const skipped = i ? day - all[i - 1] - 1 : 0;
      const rows = byName([...days.get(day)]).map(([name, own]) => ({
        title: dateOf(day) + (name && isShared ? ` · ${name}` : ""), origin: day * DAY, signals: own,
      }));
      const note = skipped > 1 ? `nothing recorded for ${skipped} days, to ${dateOf(day - 1)}` : "nothing recorded";
      return skipped ? [{ title: dateOf(day - skipped), note, signals: [] }, ...rows] : rows;
    });
  }

  /** The part of the day, or of the time since the start, in which anything was recorded. */
  function axisOf(rows, limit) {
    let [low, high] = [Infinity, 0];
    for (const { origin, signals } of rows) {
      for (const [start, end] of signals.flatMap((signal) => onSheet(signal, signal.recorded))) {
        if (end > origin && start < origin + limit) [low, high] = [Math.min(low, Math.max(start - origin, 0)), Math.max(high, Math.min(end - origin, limit))];
      }
    }
    return [low, high];
  }

  /** A row's signals as one, with its lines unpacked. */
  async function joined(signals) {
    const charts = await Plot.unpack(signals.map(({ chart }) => chart)), zones = charts.map(({ x_zone }) => x_zone);
    const x_zone = zones.every(Boolean) ? {
      ...zones[0], offsets: zones.flatMap(({ offsets }) => offsets),
      changes: zones.flatMap(({ changes }, i) => (i ? [charts[i].x_range[0], ...changes] : changes)),
    } : zones[0];
    const lists = ["segments", "labels", "changes", "doubts"].map((name) => [name, signals.flatMap((signal) => signal[name])]);
    const chart = { ...charts[0], x_zone, x_range: [charts[0].x_range[0], charts.at(-1).x_range[1]], marks: charts.flatMap(({ marks }) => marks) };
    return { ...Object.fromEntries(lists), name: signals.map(({ name }) => name).join(", "), chart };
  }

  return { onSheet, layOut, axisOf, joined };
})();
