/* The marking page. It sends single changes, never a whole list of frames, so that one tab cannot
   overwrite what another has saved. */
"use strict";

(() => {
  const SUGGESTED_COLOUR = "#009e73";
  const CHOICES = ["signal", "viewer", "view"];
  const introduction = byId("suggested").textContent;
  const plot = new Plot(byId("plot"), { isZoomable: true, hasOverview: true, dragZooms: false, wheelZooms: true });
  const viewings = new Map();
  let here = null, drawn = {}, done = new Set(), selected = null, dragged = null;

  const outbox = new Outbox(dataOf("scope"), {
    onSaved: ({ topic }, saved) => viewings.has(topic) && adopt(viewings.get(topic), saved),
    onChange({ dropped = [], adopted = [] }) {
      for (const { topic } of dropped) viewings.get(topic)?.undoable.splice(0);
      if (dropped.length || adopted.length) refresh();
      render();
    },
  });
  const isPlotReady = () => drawn.signal === here.place.signal && drawn.view === here.place.view;

  /** Follow the three choices at the top. Each viewing keeps its own frames and undo. */
  function open(range) {
    const place = Object.fromEntries(CHOICES.map((id) => [id, byId(id).value]));
    place.viewer = place.viewer.normalize().trim().replace(/\s+/g, " ");
    const fresh = new Viewing(place, outbox);
    if (fresh.topic === here?.topic && isPlotReady()) return range && plot.setRange(...range);
    here = viewings.get(fresh.topic) ?? viewings.set(fresh.topic, fresh).get(fresh.topic);
    selected = null;
    byId("suggested").textContent = introduction;
    plot.set({ shading: [] });
    complain("");
    Address.write({ ...place, ...Address.ofRange(range ?? (drawn.signal === place.signal && plot.zoomed)) });
    render();
    refresh(range);
  }

  /** Show what the file holds now, unless the viewer has changed something in the meantime. */
  async function refresh(range) {
    const viewing = here, { edits } = viewing;
    try {
      if (!isPlotReady()) await drawSignal(viewing.place, range);
      const saved = await ask("frames", viewing.place);
      if (edits === viewing.edits || outbox.of(viewing.topic).length) adopt(viewing, saved);
      if (viewing.hasFailed) complain("");
      viewing.hasFailed = false;
    } catch (error) {
      viewing.hasFailed = true;
      if (viewing === here) complain(error.message);
      if (error.isLost) setTimeout(() => viewing === here && refresh(), Outbox.RETRY_MS);
    }
    render();
  }

  async function drawSignal({ signal, view }, range) {
    const answer = await ask("signal", { signal, view }), charts = await Plot.unpack(answer.charts);
    if (signal !== here.place.signal || view !== here.place.view) return;
    for (const chart of view in Charts.painters ? charts : []) Object.assign(chart.marks[0], { type: view, isTime: chart.x_is_date });
    plot.show(charts, range ?? (drawn.signal === signal ? plot.range : null));
    drawn = { signal, view };
    byId("window").defaultValue = answer.window; // Shown until the viewer types their own.
  }

  function adopt(viewing, saved) {
    // A change that is being sent may or may not be in `saved`; its own answer will follow.
    if (!outbox.of(viewing.topic)[0]?.isRepeat || outbox.faults.has(viewing.topic)) viewing.adopt(saved);
    if (viewing.place.viewer === here.place.viewer && viewing.place.view === here.place.view) done = new Set(saved.done);
  }

  function hasName() {
    open(); // The name may have been typed without leaving its box.
    if (here.place.viewer) return true;
    complain("Type your name first: marks are saved under it.");
    byId("viewer").focus();
    return false;
  }

  function put(frame, times) {
    selected = frame;
    here.put(frame, times);
    render();
  }

  function render() {
    const signals = byId("signal"), isReady = isPlotReady(), { frames, isDull, isLoaded } = here;
    if (!frames.includes(selected)) selected = null;
    if (isLoaded) done[frames.length || isDull ? "add" : "delete"](signals.value);
    for (const option of signals.options) option.textContent = option.value + (done.has(option.value) ? " ✓" : "");
    byId("progress").textContent = `${done.size} of ${signals.length} seen`;
    byId("plot").classList.toggle("loading", !isReady);
    byId("nothing").checked = isDull;
    enable({
      previous: signals.selectedIndex > 0, next: signals.selectedIndex < signals.length - 1, add: isReady, suggest: isReady,
      delete: selected, undo: here.undoable.length, nothing: isLoaded && !frames.length,
    });
    outbox.showStatus(isReady && isLoaded ? "" : "Loading");
    const listed = isReady ? frames.toSorted((a, b) => a.times[0] - b.times[0]) : [];
    byId("frames").tBodies[0].replaceChildren(...listed.map(frameRow));
    byId("whose").textContent = `${here.place.signal}, ${here.place.view} view, marked by ${here.place.viewer || "nobody yet"}`;
    drawFrames();
  }

  function frameRow(frame) {
    const row = Object.assign(document.createElement("tr"), { className: frame === selected ? "selected" : "" });
    const [start, end] = frame.times;
    append(row.insertCell(), "button", { className: "link", textContent: plot.timeText(start) });
    row.insertCell().textContent = plot.timeText(end);
    row.onclick = () => {
      selected = frame;
      plot.setRange(start - 2 * (end - start), end + 2 * (end - start));
      plot.panels.focus();
      render();
    };
    return row;
  }

  function drawFrames() {
    plot.overlay.replaceChildren();
    for (const frame of isPlotReady() ? new Set([...here.frames, ...(dragged?.times ? [dragged.frame] : [])]) : []) {
      const times = (frame === dragged?.frame && dragged.times) || frame.times;
      if (times[1] <= plot.range[0] || times[0] >= plot.range[1]) continue;
      const box = plot.place(append(plot.overlay, "div", { className: "frame", frame }), times);
      box.classList.toggle("selected", frame === (dragged?.frame ?? selected));
      for (const side of ["start", "end"]) append(box, "div", { className: `edge ${side}`, frame, side });
    }
  }

  /** The nearest sample time or the signal's end; inside a gap, a whole number of steps from one. */
  function snap(time) {
    const within = clamp(time, ...plot.whole);
    const [nearest] = plot.lines.map(({ series }) => series.nearest(within)).sort((a, b) => a.distance - b.distance);
    if (plot.whole[1] - within < Math.min(nearest.distance, plot.step)) return plot.whole[1];
    const from = nearest.time ?? plot.whole[0];
    return nearest.isDrawn ? from : from + Math.round((within - from) / plot.step) * plot.step;
  }

  function between(one, other) {
    const start = snap(Math.min(one, other, plot.whole[1] - plot.step)), end = snap(Math.max(one, other));
    return [start, end > start ? end : start + plot.step];
  }

  function shifted([start, end], by) {
    const shift = clamp(by, plot.whole[0] - start, plot.whole[1] - end);
    return between(start + shift, end + shift);
  }

  function startDrag(down) {
    if (down.button !== 0 || down.shiftKey) return;
    if (!hasName()) return down.preventDefault();
    const { side } = down.target, frame = here.frames.includes(down.target.frame) ? down.target.frame : {};
    const grabbed = plot.timeAt(down), fixedEnd = frame.times ? frame.times[side === "start" ? 1 : 0] : grabbed;
    dragged = { frame };
    followDrag(plot.panels, down, (move) => {
      if (!dragged.times && Math.abs(move.clientX - down.clientX) < Plot.LEAST_DRAG_PX) return;
      const time = plot.timeAt(move);
      dragged.times = frame.times && !side ? shifted(frame.times, time - grabbed) : between(fixedEnd, time);
      drawFrames();
    }, (isReleased) => {
      const { times } = dragged;
      [dragged, selected] = [null, frame];
      if (isReleased && times) put(frame, times); else render();
    });
  }

  async function suggest() {
    if (!hasName()) return;
    const viewing = here;
    byId("suggested").textContent = "Training…";
    const { regions = [], basis, message } = await ask("suggest", { ...here.place, window: byId("window").value }).catch((error) => error);
    if (viewing !== here) return;
    const [starts, ends] = ["start", "end"].map((side) => regions.map((region) => region[side]));
    plot.set({ shading: [{ type: "Spans", starts, ends, colour: SUGGESTED_COLOUR, opacity: 0.22 }] });
    byId("suggested").textContent = message ?? `${regions.length || "No"} ${regions.length === 1 ? "region" : "regions"} shaded in green. ${basis}`;
  }

  function step(by) {
    const signals = byId("signal");
    signals.selectedIndex = clamp(signals.selectedIndex + by, 0, signals.length - 1);
    open();
  }

  const actions = {
    previous: () => step(-1),
    next: () => step(1),
    add: () => hasName() && put({}, between(...[0.45, 0.55].map((share) => plot.range[0] + share * plot.span))),
    delete: () => selected && put(selected, null),
    undo: () => { selected = here.undo(); render(); },
    nothing: () => { if (hasName()) here.setDull(!here.isDull); render(); },
    suggest,
  };
  const nudge = (sign) => () => (selected
    ? put(selected, shifted(selected.times, sign * Math.max(plot.step, plot.span / 200))) : plot.pan(sign / 4));
  onClicks(actions);
  onKeys({
    n: actions.next, p: actions.previous, Delete: actions.delete, Backspace: actions.delete, "Ctrl+z": actions.undo,
    ArrowLeft: nudge(-1), ArrowRight: nudge(1), Escape: () => { selected = null; render(); },
  }, () => !dragged);
  plot.useButtons();
  plot.addEventListener("draw", drawFrames);
  plot.addEventListener("range", () => isPlotReady() && Address.adjust(Address.ofRange(plot.zoomed)));
  plot.panels.addEventListener("pointerdown", startDrag);
  for (const id of CHOICES) byId(id).addEventListener("change", () => open());
  byId("viewer").addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && plot.panels.focus());
  addEventListener("focus", () => refresh());
  Address.follow((view) => {
    for (const id of CHOICES) choose(byId(id), view[id]);
    open(Address.rangeOf(view) ?? (drawn.signal === byId("signal").value ? plot.whole : null));
  });
})();
