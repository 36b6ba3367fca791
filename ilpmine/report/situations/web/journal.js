/* The data journal: a sheet of days by hours, and the shared viewer for whatever is picked on it. */
"use strict";

(() => {
  const DAY = 86400;
  const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600];
  const RIBBON = 20;
  const COLUMNS_AT_FIRST = 4;
  const [INK, MUTED, RECORDED] = ["#1c2530", "#5b6675", "#e6e9ee"];

  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("journal").textContent);
  const colours = new Map(data.colours);
  const hasLabels = data.signals.some((signal) => signal.labels.length);
  const state = { signal: null, only: null, columns: firstColumns(data.signals[0].plot.columns) };

  const add = (tag, parent, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const stamp = (time) => new Date(Math.round(time * 1000)).toISOString().replace("T", " ");
  const timeText = (time) => (data.is_datetime ? stamp(time).slice(0, 19) : `${time.toFixed(1)} s`);
  const mainSpans = (signal) => (data.model_name ? signal.segments : signal.labels);

  /** A few columns from across the table, and the last, which is the change score. */
  function firstColumns(columns) {
    const stride = Math.ceil((columns.length - 1) / COLUMNS_AT_FIRST) || 1;
    return new Set(columns.filter((_, i) => i % stride === 0 || i === columns.length - 1).map(({ name }) => name));
  }

  /** One row a calendar day, and further rows where signals overlap; without dates, one a signal. */
  function layOut() {
    if (!data.is_datetime) {
      return data.signals.map((signal) => ({ title: signal.name, origin: signal.recorded[0][0], signals: [signal] }));
    }
    const days = new Map();
    for (const signal of data.signals.toSorted((a, b) => a.recorded[0][0] - b.recorded[0][0])) {
      const touched = new Set();
      for (const [start, end] of signal.recorded) {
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
      for (const [start, end] of signals.flatMap((signal) => signal.recorded)) {
        if (end <= origin || start >= origin + limit) continue;
        [low, high] = [Math.min(low, Math.max(start - origin, 0)), Math.max(high, Math.min(end - origin, limit))];
      }
    }
    return [low, high];
  }

  const rows = layOut();
  const [LOW, HIGH] = axisOf(rows);
  const shareOf = (row, time) => Math.min(Math.max((time - row.origin - LOW) / (HIGH - LOW), 0), 1);

  function prepare(canvas, height) {
    const scale = window.devicePixelRatio || 1;
    canvas.style.height = `${height}px`;
    Object.assign(canvas, { width: canvas.clientWidth * scale, height: height * scale });
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    context.font = "11px system-ui, sans-serif";
    return context;
  }

  function fillSpans(context, spans, x, top, height, named = false) {
    for (const [start, end, label, score] of spans) {
      const [left, right] = [x(start), x(end)];
      if (right <= left) continue;
      const shown = label !== undefined && (state.only === null || state.only === label);
      context.fillStyle = shown ? colours.get(label) : RECORDED;
      context.fillRect(left, top, right - left + 0.3, height);
      const texts = named && shown ? [score === undefined ? label : `${label} · score ${score.toFixed(2)}`, label] : [];
      const text = texts.find((each) => context.measureText(each).width + 8 < right - left);
      if (text) {
        const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colours.get(label).slice(at, at + 2), 16));
        context.fillStyle = 0.3 * red + 0.59 * green + 0.11 * blue > 135 ? INK : "#fff";
        context.fillText(text, left + 4, top + height / 2 + 4);
      }
    }
  }

  function drawAxis() {
    const least = ((HIGH - LOW) * 64) / byId("hours").clientWidth;
    const step = TICK_STEPS.find((each) => each >= least) ?? DAY * Math.ceil(least / DAY);
    byId("hours").replaceChildren();
    for (let time = Math.ceil(LOW / step) * step; time <= HIGH; time += step) {
      const [size, unit] = step < 60 ? [1, "s"] : step < 3600 ? [60, "min"] : [3600, "h"];
      const textContent = data.is_datetime ? stamp(time).slice(11, step < 60 ? 19 : 16) : `${time / size} ${unit}`;
      add("span", byId("hours"), { textContent }).style.left = `${(100 * (time - LOW)) / (HIGH - LOW)}%`;
    }
  }

  function drawSheet() {
    drawAxis();
    const [tall, thin] = [rows.length > 16 ? 12 : 20, data.model_name && hasLabels ? 6 : 0];
    const contexts = rows.map((row) => prepare(row.canvas, tall + thin));
    rows.forEach((row, i) => {
      const width = row.canvas.clientWidth, x = (time) => shareOf(row, time) * width;
      for (const signal of row.signals) {
        fillSpans(contexts[i], signal.recorded, x, 0, tall);
        fillSpans(contexts[i], mainSpans(signal), x, 0, tall);
        if (thin) fillSpans(contexts[i], signal.labels, x, tall + 1, thin - 1);
      }
    });
  }

  /** The labels and changes of the open signal, on the viewer's time axis. */
  function drawRibbons() {
    const { signal } = state;
    const ribbons = [[data.model_name && "Model", signal.segments], [hasLabels && "Labels", signal.labels]].filter(([name]) => name);
    const context = prepare(byId("ribbons"), (ribbons.length + 1) * (RIBBON + 2) - 6);
    const box = viewer.overlay.getBoundingClientRect(), left = box.left - byId("ribbons").getBoundingClientRect().left;
    const x = (time) => left + box.width * Math.min(Math.max((time - viewer.start) / (viewer.end - viewer.start), 0), 1);
    [...ribbons, ["Changes", []]].forEach(([name, spans], i) => {
      context.fillStyle = MUTED;
      context.fillText(name, 0, i * (RIBBON + 2) + 13);
      fillSpans(context, spans, x, i * (RIBBON + 2), RIBBON, true);
    });
    context.fillStyle = INK;
    for (const time of signal.changes) {
      if (viewer.start <= time && time <= viewer.end) context.fillRect(x(time) - 0.75, ribbons.length * (RIBBON + 2) + 2, 1.5, 14);
    }
  }

  function showView() {
    drawRibbons();
    const count = state.signal.changes.filter((time) => viewer.start <= time && time <= viewer.end).length;
    byId("range").textContent = `${timeText(viewer.start)} to ${timeText(viewer.end)} · ${count} change${count === 1 ? "" : "s"}`;
    for (const row of rows) {
      const [from, to] = [shareOf(row, viewer.start), shareOf(row, viewer.end)];
      row.view.hidden = !row.signals.includes(state.signal) || to <= from;
      row.element.classList.toggle("open", !row.view.hidden);
      Object.assign(row.view.style, { left: `${100 * from}%`, width: `${100 * (to - from)}%` });
    }
  }

  function plotOf({ plot }) {
    const columns = plot.columns.filter(({ name }) => state.columns.has(name));
    const shown = (columns.length ? columns : plot.columns.slice(0, 1)).map((column) => ({ ...column, colour: INK }));
    return { ...plot, columns: shown };
  }

  function shade() {
    const spans = mainSpans(state.signal).filter(([, , label]) => state.only === null || state.only === label);
    viewer.setBands(spans.map(([start, end, label]) => ({ start, end, colour: colours.get(label) })));
  }

  function listColumns() {
    byId("columns").replaceChildren();
    for (const { name } of state.signal.plot.columns) {
      const label = add("label", byId("columns"));
      add("input", label, { type: "checkbox", checked: state.columns.has(name) }).addEventListener("change", () => {
        if (!state.columns.delete(name)) state.columns.add(name);
        const range = [viewer.start, viewer.end];
        viewer.setSignal(plotOf(state.signal));
        viewer.setRange(...range);
      });
      label.append(` ${name}`);
    }
  }

  function open(signal, start, end) {
    if (signal !== state.signal) {
      state.signal = signal;
      viewer.setSignal(plotOf(signal));
      byId("signal-name").textContent = signal.name;
      byId("thinned").hidden = !signal.thinned;
      byId("previous").disabled = byId("next").disabled = !signal.changes.length;
      listColumns();
      shade();
    }
    viewer.setRange(Math.max(start, viewer.whole[0]), Math.min(end, viewer.whole[1]));
  }

  const openRow = (row, signal = row.signals[0]) => open(signal, row.origin + LOW, row.origin + HIGH);

  function addRow(row) {
    row.element = add("div", byId("rows"), { className: "journal-row" });
    const title = row.signals.map(({ name }) => name).join(", ");
    add("button", row.element, { type: "button", textContent: row.title, title }).addEventListener("click", () => openRow(row));
    const strip = add("div", row.element);
    row.canvas = add("canvas", strip);
    row.view = add("div", strip, { className: "journal-view" });
    const timeAt = ({ clientX }) => {
      const box = row.canvas.getBoundingClientRect();
      return row.origin + LOW + ((clientX - box.left) / box.width) * (HIGH - LOW);
    };
    const signalAt = (time) => row.signals.findLast((signal) => signal.recorded[0][0] <= time) ?? row.signals[0];
    row.canvas.addEventListener("pointerdown", (down) => {
      const from = timeAt(down), signal = signalAt(from);
      openRow(row, signal);
      SignalViewer.followDrag(row.canvas, down, (move) => {
        if (Math.abs(move.clientX - down.clientX) > 3) open(signal, Math.min(from, timeAt(move)), Math.max(from, timeAt(move)));
      });
    });
    row.canvas.addEventListener("pointermove", (event) => {
      const time = timeAt(event), signal = signalAt(time);
      const span = mainSpans(signal).find(([start, end]) => start <= time && time < end);
      byId("pointed").textContent = [signal.name, timeText(time), ...(span ? [span[2]] : [])].join(" · ");
    });
  }

  /** Centre the neighbouring change, zooming in if the whole signal is in view. */
  function goToChange(direction) {
    const { changes } = state.signal, span = viewer.end - viewer.start;
    const whole = span > 0.999 * (viewer.whole[1] - viewer.whole[0]);
    // Near either end a change cannot be centred, so the last one visited marks the place.
    const unmoved = state.visited?.signal === state.signal && state.visited.start === viewer.start;
    const here = whole ? -direction * Infinity : unmoved ? state.visited.time : viewer.start + span / 2;
    const time = direction > 0 ? changes.find((each) => each > here) : changes.findLast((each) => each < here);
    if (time === undefined) return;
    const half = whole ? Math.min(span / 4, span / changes.length) : span / 2;
    viewer.setRange(time - half, time + half);
    state.visited = { signal: state.signal, start: viewer.start, time };
  }

  const viewer = new SignalViewer(byId("viewer"), plotOf(rows[0].signals[0]), { height: 400 });
  viewer.addEventListener("draw", showView);
  rows.forEach(addRow);
  openRow(rows[0]);
  new ResizeObserver(drawSheet).observe(byId("hours").parentElement);

  const actions = {
    previous: () => goToChange(-1), next: () => goToChange(1), whole: () => viewer.setRange(...viewer.whole),
    "zoom-in": () => viewer.zoom(0.5), "zoom-out": () => viewer.zoom(2),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  const legend = [...byId("situations").children];
  legend.forEach((button, i) => button.addEventListener("click", () => {
    state.only = state.only === data.colours[i][0] ? null : data.colours[i][0];
    legend.forEach((each) => each.setAttribute("aria-pressed", each === button && state.only !== null));
    drawSheet();
    shade();
  }));
})();
