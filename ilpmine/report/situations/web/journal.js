/* The data journal: a sheet of days by hours, and the shared viewer for whatever is picked on it. */
"use strict";

(() => {
  const { DAY, stamp } = Axes;
  const COLUMNS_AT_FIRST = 4;
  const [INK, RECORDED] = ["#1c2530", "#e6e9ee"];

  const data = dataOf("journal");
  const hasLabels = data.signals.some((signal) => signal.labels.length);
  const state = { signal: null, only: "", columns: firstColumns(data.signals[0].chart.marks) };
  const timeText = ({ chart }, time) => (chart.x_is_date || chart.x_is_clock ? Axes.timeText(chart, time, 1) : `${time.toFixed(1)} s`);

  // The sheet runs on the wearer's clock, so that 07:00 is in one place before and after it changes.
  const onSheet = ({ chart }, spans) => spans.map(([start, end, ...rest]) => {
    const [from, to] = [Axes.local(chart, start), Axes.local(chart, end)];
    return [from, to > from ? to : from + end - start, ...rest];
  });
  for (const signal of data.signals) signal.worn = onSheet(signal, signal.recorded);
  const mainSpans = (signal) => (data.model_name ? signal.segments : signal.labels);

  /** A few columns from across the table, and the last, which is the change score. */
  function firstColumns(columns) {
    const stride = Math.ceil((columns.length - 1) / COLUMNS_AT_FIRST) || 1;
    return new Set(columns.filter((_, i) => i % stride === 0 || i === columns.length - 1).map(({ label }) => label));
  }

  /** One row a calendar day, and further rows where signals overlap; without dates, one a signal. */
  function layOut() {
    if (!data.is_datetime) {
      return data.signals.map((signal) => ({ title: signal.name, origin: signal.recorded[0][0], signals: [signal] }));
    }
    const days = new Map();
    for (const signal of data.signals.toSorted((a, b) => a.recorded[0][0] - b.recorded[0][0])) {
      const touched = new Set();
      for (const [start, end] of signal.worn) {
        for (let day = Math.floor(start / DAY); day * DAY < end - 1e-3; day++) touched.add(day);
      }
      for (const day of touched) {
        const lanes = days.get(day) ?? days.set(day, []).get(day);
        const free = lanes.find((lane) => lane.at(-1).recorded.at(-1)[1] <= signal.recorded[0][0] + 1);
        if (free) free.push(signal); else lanes.push([signal]);
      }
    }
    return [...days].sort(([a], [b]) => a - b).flatMap(([day, lanes]) => lanes.map((signals) => {
      const date = stamp(day * DAY).slice(0, 10), weekday = new Date(day * DAY * 1000).toUTCString().slice(0, 3);
      return { title: lanes.length > 1 ? `${date.slice(5)} ${signals[0].name}` : `${date} ${weekday}`, origin: day * DAY, signals };
    }));
  }

  /** The part of the day, or of the time since the start, in which anything was recorded. */
  function axisOf(rows) {
    let [low, high] = [Infinity, 0];
    const limit = data.is_datetime ? DAY : Infinity;
    for (const { origin, signals } of rows) {
      for (const [start, end] of signals.flatMap((signal) => signal.worn)) {
        if (end <= origin || start >= origin + limit) continue;
        [low, high] = [Math.min(low, Math.max(start - origin, 0)), Math.max(high, Math.min(end - origin, limit))];
      }
    }
    return [low, high];
  }

  const rows = layOut();
  const [LOW, HIGH] = axisOf(rows);
  const viewer = new Plot(byId("viewer"), { isZoomable: true, hasOverview: true }).useButtons();
  const ends = (spans) => ({ starts: spans.map(([start]) => start), ends: spans.map(([, end]) => end) });
  const spanText = ([, , label, score]) => (score === undefined ? label : `${label} · score ${score.toFixed(2)}`);

  /** Spans as one mark for each situation, which the legend picks out by its key. */
  function bySituation(spans, mark) {
    return data.colours.map(([key, colour]) => [key, colour, spans.filter(([, , label]) => label === key)])
      .filter(([, , own]) => own.length)
      .map(([key, colour, own]) => ({ ...mark, ...ends(own), key, colour, names: mark.name && own.map(spanText) }));
  }

  function hourText(_, time, step) {
    const [size, unit] = step < 60 ? [1, "s"] : step < 3600 ? [60, "min"] : [3600, "h"];
    return data.is_datetime ? stamp(time).slice(11, step < 60 ? 19 : 16) : `${Number((time / size).toPrecision(9))} ${unit}`;
  }

  function rowCharts({ origin, signals }) {
    const strip = (marks, height_px) => ({ marks, height_px, x_range: [origin + LOW, origin + HIGH] });
    const recorded = { type: "Spans", ...ends(signals.flatMap((signal) => signal.worn)), colour: RECORDED };
    const tall = strip([recorded, ...bySituation(signals.flatMap((signal) => onSheet(signal, mainSpans(signal))), { type: "Spans" })], rows.length > 16 ? 12 : 20);
    const thin = strip(bySituation(signals.flatMap((signal) => onSheet(signal, signal.labels)), { type: "Spans" }), 6);
    return data.model_name && hasLabels ? [tall, thin] : [tall];
  }

  function addRow(row) {
    row.element = append(byId("rows"), "div", { className: "journal-row" });
    const title = row.signals.map(({ name }) => name).join(", "), whole = [row.origin + LOW, row.origin + HIGH];
    append(row.element, "button", { type: "button", textContent: row.title, title, onclick: () => open(row.signals[0], whole) });
    const plot = row.plot = new Plot(append(row.element, "div"), { look: { left: 0, isBare: true } });
    const signalAt = (time) => row.signals.findLast((signal) => signal.worn[0][0] <= time) ?? row.signals[0];
    row.view = append(plot.overlay, "div", { className: "journal-view", hidden: true });
    plot.panels.onpointerdown = (down) => plot.select(down, (range) => open(signalAt(plot.timeAt(down)), range ?? whole));
    plot.panels.onpointermove = (event) => {
      const signal = signalAt(plot.timeAt(event)), time = Axes.moment(signal.chart, plot.timeAt(event));
      const span = mainSpans(signal).find(([start, end]) => start <= time && time < end);
      byId("pointed").textContent = [signal.name, timeText(signal, time), ...(span ? [span[2]] : [])].join(" · ");
    };
    plot.show(rowCharts(row));
  }

  /** The labels and changes of the open signal, above a panel for each chosen column. */
  function showSignal(range) {
    const { chart, segments, labels, changes } = state.signal;
    const ribbons = [
      ...bySituation(segments, { type: "Row", name: "Model" }), ...bySituation(labels, { type: "Row", name: "Labels" }),
      { type: "Row", name: "Changes", starts: changes, ends: changes, colour: INK },
    ];
    const shading = bySituation(mainSpans(state.signal), { type: "Spans", opacity: 0.2 });
    const chosen = chart.marks.filter(({ label }) => state.columns.has(label));
    const lanes = (chosen.length ? chosen : chart.marks.slice(0, 1)).map((line) => [...shading, { ...line, colour: INK }]);
    viewer.show([ribbons, ...lanes].map((marks) => ({ ...chart, marks })), range);
  }

  async function open(signal, readings) {
    const [start, end] = readings.map((reading) => Axes.moment(signal.chart, reading));
    state.signal = signal;
    [signal.chart] = await Plot.unpack([signal.chart]);
    if (signal !== state.signal) return;
    byId("signal-name").textContent = signal.name;
    byId("thinned").hidden = !signal.chart.marks.some(({ thinned }) => thinned);
    byId("previous").disabled = byId("next").disabled = !signal.changes.length;
    byId("columns").replaceChildren();
    for (const { label } of signal.chart.marks) {
      const onchange = () => { if (!state.columns.delete(label)) state.columns.add(label); showSignal(viewer.range); };
      append(append(byId("columns"), "label"), "input", { type: "checkbox", checked: state.columns.has(label), onchange }).after(` ${label}`);
    }
    showSignal([Math.max(start, signal.chart.x_range[0]), Math.min(end, signal.chart.x_range[1])]);
  }

  function showView() {
    const [start, end] = viewer.range, count = state.signal.changes.filter((time) => start <= time && time <= end).length;
    byId("range").textContent = `${timeText(state.signal, start)} to ${timeText(state.signal, end)} · ${count} change${count === 1 ? "" : "s"}`;
    for (const row of rows) {
      const [from, to] = viewer.range.map((time) => clamp(Axes.local(state.signal.chart, time), row.origin + LOW, row.origin + HIGH));
      row.plot.place(row.view, [from, to]).hidden = !row.signals.includes(state.signal) || to <= from;
      row.element.classList.toggle("open", !row.view.hidden);
    }
  }

  /** Centre the neighbouring change, zooming in if the whole signal is in view. */
  function goToChange(direction) {
    const { changes } = state.signal, { span, range } = viewer;
    const whole = span > 0.999 * (viewer.whole[1] - viewer.whole[0]);
    // Near either end a change cannot be centred, so the last one visited marks the place.
    const here = whole ? -direction * Infinity : state.visited?.range === range ? state.visited.time : range[0] + span / 2;
    const time = direction > 0 ? changes.find((each) => each > here) : changes.findLast((each) => each < here);
    if (time === undefined) return;
    const half = whole ? Math.min(span / 4, span / changes.length) : span / 2;
    viewer.setRange(time - half, time + half);
    state.visited = { range: viewer.range, time };
  }

  new Plot(byId("hours"), { look: { left: 0, tickText: hourText } }).show([{ marks: [], height_px: 0, x_range: [LOW, HIGH], x_is_clock: true }]);
  viewer.addEventListener("draw", showView);
  rows.forEach(addRow);
  rows[0].element.firstChild.click();
  onClicks({ previous: () => goToChange(-1), next: () => goToChange(1) });
  const legend = [...byId("situations").children];
  legend.forEach((button, i) => button.addEventListener("click", () => {
    state.only = state.only === data.colours[i][0] ? "" : data.colours[i][0];
    legend.forEach((each) => each.setAttribute("aria-pressed", each === button && state.only !== ""));
    for (const plot of [viewer, ...rows.map((row) => row.plot)]) plot.set({ key: state.only });
  }));
})();
