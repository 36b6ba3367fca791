/* The data journal: a sheet of days by hours, and a plot of whatever is picked on it. */
"use strict";

(() => {
  const { DAY, stamp } = Axes;
  const COLUMNS_AT_FIRST = 4;
  const [INK, RECORDED, DOUBT] = ["#1c2530", "#e6e9ee", "url(#doubt)"];

  const data = dataOf("journal");
  const hasLabels = data.signals.some((signal) => signal.labels.length);
  const rows = Days.layOut(data), days = rows.filter(({ signals }) => signals.length);
  const [LOW, HIGH] = Days.axisOf(days, data.is_datetime ? DAY : Infinity);
  const viewer = new Plot(byId("viewer"), { isZoomable: true, hasOverview: true }).useButtons();
  const state = { row: null, signal: null, only: "", columns: null };

  const timeText = ({ chart }, time) => (chart.x_is_date || chart.x_is_clock ? Axes.timeText(chart, time, 1) : `${time.toFixed(1)} s`);
  const mainSpans = (signal) => (data.model_name ? signal.segments : signal.labels);
  const ends = (spans) => ({ starts: spans.map(([start]) => start), ends: spans.map(([, end]) => end) });
  const wholeOf = ({ origin }) => [origin + LOW, origin + HIGH];
  const columnsOf = ({ chart }) => [...new Set(chart.marks.map(({ label }) => label))];
  const spanText = ([, , label, score, doubt]) => [label, doubt && `${Math.ceil(100 * doubt - 0.5)}% doubtful`, score >= 0 && `score ${score.toFixed(2)}`].filter(Boolean).join(" · ");

  /** A few columns from across the table, and the last, which is the change score. */
  function firstColumns(names) {
    const stride = Math.ceil((names.length - 1) / COLUMNS_AT_FIRST) || 1;
    return names.filter((_, i) => i % stride === 0 || i === names.length - 1);
  }

  /** Spans as marks for each situation, which the legend picks out by their key. */
  function bySituation(spans, mark) {
    return data.swatches.flatMap(([key, colour, stripes]) => {
      const own = spans.filter(([, , label]) => label === key), plain = { ...mark, ...ends(own), key, colour };
      const striped = stripes && !mark.opacity && !mark.name ? [{ ...plain, colour: `url(#stripes-${stripes})` }] : [];
      return own.length ? [{ ...plain, names: mark.name && own.map(spanText) }, ...striped] : [];
    });
  }

  function hourText(_, time, step) {
    const [size, unit] = step < 60 ? [1, "s"] : step < 3600 ? [60, "min"] : [3600, "h"];
    if (!data.is_datetime) return `${Number((time / size).toPrecision(9))} ${unit}`;
    return time === DAY ? "24:00" : stamp(time).slice(11, step < 60 ? 19 : 16);
  }

  function rowCharts(row) {
    const spans = (pick) => row.signals.flatMap((signal) => Days.onSheet(signal, pick(signal)));
    const strip = (marks, height_px) => ({ marks, height_px, x_range: wholeOf(row) });
    const [recorded, doubts] = [["recorded", RECORDED], ["doubts", DOUBT]].map(([name, colour]) => ({ type: "Spans", ...ends(spans((signal) => signal[name])), colour }));
    const tall = strip([recorded, ...bySituation(spans(mainSpans), { type: "Spans" }), doubts], rows.length > 16 ? 12 : 20);
    return data.model_name && hasLabels ? [tall, strip(bySituation(spans(({ labels }) => labels), { type: "Spans" }), 6)] : [tall];
  }

  function describe(row, reading) {
    const signal = row.signals.findLast((each) => Axes.local(each.chart, each.recorded[0][0]) <= reading) ?? row.signals[0];
    const time = Axes.moment(signal.chart, reading), holds = ([start, end]) => start <= time && time < end;
    const span = mainSpans(signal).find(holds), isRecorded = signal.recorded.some(holds);
    const parts = [isRecorded && signal.name, timeText(signal, time), span && spanText(span), !isRecorded && "nothing recorded"];
    byId("pointed").textContent = parts.filter(Boolean).join(" · ");
  }

  function addRow(row) {
    row.element = append(byId("rows"), "div", { className: "journal-row" });
    if (row.note) return [row.title, row.note].forEach((textContent) => append(row.element, "span", { className: "note", textContent }));
    const title = row.signals.map(({ name }) => name).join(", ");
    append(row.element, "button", { type: "button", textContent: row.title, title, onclick: () => pick(row, wholeOf(row)) });
    const plot = row.plot = new Plot(append(row.element, "div"), { look: { left: 0, isBare: true } });
    row.view = append(plot.overlay, "div", { className: "journal-view", hidden: true });
    plot.panels.onpointermove = (event) => describe(row, plot.timeAt(event));
    plot.panels.onpointerdown = (down) => {
      describe(row, plot.timeAt(down));
      plot.select(down, (readings) => pick(row, readings ?? wholeOf(row)));
    };
    plot.set({ charts: rowCharts(row) });
  }

  /** The labels and changes of the open row, above a panel for each chosen column. */
  function showSignal(range) {
    const { chart, segments, labels, changes, doubts } = state.signal, names = columnsOf(state.signal);
    const ribbons = [
      ...bySituation(segments, { type: "Row", name: "Model" }),
      ...(doubts.length ? [{ type: "Row", name: "Doubtful", ...ends(doubts), colour: "#7d5200" }] : []),
      ...bySituation(labels, { type: "Row", name: "Labels" }), { type: "Row", name: "Changes", starts: changes, ends: changes, colour: INK },
    ];
    const shading = bySituation(mainSpans(state.signal), { type: "Spans", opacity: 0.2 }), chosen = names.filter((name) => state.columns.has(name));
    const lanes = (chosen.length ? chosen : names.slice(0, 1))
      .map((name) => [...shading, ...chart.marks.filter(({ label }) => label === name).map((line) => ({ ...line, colour: INK }))]);
    viewer.show([ribbons, ...lanes].map((marks) => ({ ...chart, marks })), range);
  }

  function listColumns() {
    byId("columns").replaceChildren();
    for (const name of columnsOf(state.signal)) {
      const onchange = () => {
        if (!state.columns.delete(name)) state.columns.add(name);
        Address.write({ columns: JSON.stringify([...state.columns]) });
        showSignal(viewer.range);
      };
      append(append(byId("columns"), "label"), "input", { type: "checkbox", checked: state.columns.has(name), onchange }).after(` ${name}`);
    }
  }

  /** Open a row at a range of moments, or else at one of `readings` of the wearer's clock. */
  async function open(row, range, readings) {
    state.wanted = row;
    const signal = state.row === row ? state.signal : await Days.joined(row.signals), [first, last] = signal.chart.x_range;
    if (state.wanted !== row) return;
    const [start, end] = range ?? readings.map((reading) => Axes.moment(signal.chart, reading));
    Object.assign(state, { row, signal, isOpening: true });
    byId("signal-name").textContent = signal.name;
    byId("thinned").hidden = !signal.chart.marks.some(({ thinned }) => thinned);
    enable({ previous: signal.changes.length, next: signal.changes.length });
    listColumns();
    showSignal([Math.max(start, first), Math.min(end, last)]);
    state.isOpening = false;
  }

  async function pick(row, readings) {
    await open(row, null, readings);
    if (state.row === row) Address.write({ day: row.title, ...Address.ofRange(viewer.range) });
  }

  function showView() {
    const { signal } = state, [start, end] = viewer.range, count = signal.changes.filter((time) => start <= time && time <= end).length;
    byId("range").textContent = `${timeText(signal, start)} to ${timeText(signal, end)} · ${count} change${count === 1 ? "" : "s"}`;
    for (const row of days) {
      const [from, to] = viewer.range.map((time) => clamp(Axes.local(signal.chart, time), ...wholeOf(row)));
      row.plot.place(row.view, [from, to]).hidden = !row.signals.some((each) => state.row.signals.includes(each)) || to <= from;
      row.element.classList.toggle("open", !row.view.hidden);
    }
  }

  function showOnly(name) {
    state.only = data.swatches.some(([each]) => each === name) ? name : "";
    legend.forEach((button, i) => button.setAttribute("aria-pressed", data.swatches[i][0] === state.only));
    for (const plot of [viewer, ...days.map((row) => row.plot)]) plot.set({ key: state.only });
  }

  /** Centre the neighbouring change, zooming in if the whole signal is in view. */
  function goToChange(direction) {
    const { changes } = state.signal, { span, range, zoomed } = viewer;
    // Near either end a change cannot be centred, so the last one visited marks the place.
    const here = !zoomed ? -direction * Infinity : state.visited?.range === range ? state.visited.time : range[0] + span / 2;
    const time = direction > 0 ? changes.find((each) => each > here) : changes.findLast((each) => each < here);
    if (time === undefined) return;
    const half = zoomed ? span / 2 : Math.min(span / 4, span / changes.length);
    viewer.setRange(time - half, time + half);
    state.visited = { range: viewer.range, time };
  }

  const legend = [...byId("situations").querySelectorAll("button")];
  legend.forEach((button, i) => button.addEventListener("click", () => {
    showOnly(state.only === data.swatches[i][0] ? "" : data.swatches[i][0]);
    Address.write({ only: state.only });
  }));
  if (rows.some(({ title }) => title.length > 15)) byId("days").classList.add("named");
  new Plot(byId("hours"), { look: { left: 0, tickText: hourText } }).show([{ marks: [], height_px: 0, x_range: [LOW, HIGH], x_is_clock: true }]);
  rows.forEach(addRow);
  viewer.addEventListener("draw", showView);
  viewer.addEventListener("range", () => state.isOpening || Address.adjust(Address.ofRange(viewer.range)));
  onClicks({ previous: () => goToChange(-1), next: () => goToChange(1) });
  Address.follow((view) => {
    const row = days.find(({ title }) => title === view.day) ?? days[0], names = columnsOf(row.signals[0]);
    state.columns = new Set(view.columns ? names.filter((name) => view.columns.includes(JSON.stringify(name))) : firstColumns(names));
    showOnly(view.only);
    return open(row, Address.rangeOf(view), wholeOf(row));
  });
})();
