/* The marking page. It sends single changes, in order, and never a whole list of frames, so that
   one tab cannot overwrite what another has saved. A frame is a pair [start, end]. */
"use strict";

(() => {
  const SUGGESTED_COLOUR = "#009e73";
  const token = new URLSearchParams(location.search).get("token");
  const introduction = byId("suggested").textContent;
  const unsent = [], undoable = [];
  const plot = new Plot(byId("plot"), { isZoomable: true, hasOverview: true, dragZooms: false, wheelZooms: true }).useButtons();
  let shownSignal = null, frames = [], done = new Set(), selected = null;
  let dragged = null, sending = false, stalled = false, edits = 0;

  const place = () => ({ signal: byId("signal").value, viewer: byId("viewer").value.trim(), view: byId("view").value });
  const isHere = (other) => Object.entries(place()).every(([key, value]) => other[key] === value);
  const same = (a, b) => Array.isArray(a) && Array.isArray(b)
    && a.every((time, i) => Math.abs(time - b[i]) < plot.step / 100);

  async function ask(action, body) {
    const response = await fetch(`/${action}`, {
      method: "POST", body: JSON.stringify(body), referrerPolicy: "same-origin",
      headers: { "Content-Type": "application/json", "X-Ilpmine-Token": token },
    }).catch(() => { throw new Error("ilpmine does not answer. Is it still running?"); });
    const answer = await response.json();
    if (answer.error) throw new Error(answer.error);
    return answer;
  }

  function complain(text) {
    Object.assign(byId("problem"), { textContent: text, hidden: !text });
  }

  async function open() {
    const opened = place();
    history.replaceState(null, "", `#${new URLSearchParams(opened)}`);
    [frames, selected, undoable.length] = [[], null, 0];
    byId("plot").classList.add("loading");
    byId("suggested").textContent = introduction;
    complain("");
    render();
    try {
      const { charts, window } = await ask("signal", opened), unpacked = await Plot.unpack(charts);
      if (!isHere(opened)) return;
      for (const chart of unpacked.filter(() => opened.view in Charts.painters)) {
        Object.assign(chart.marks[0], { type: opened.view, isTime: chart.x_is_date });
      }
      plot.shading = [];
      plot.show(unpacked, shownSignal === opened.signal ? plot.range : null);
      shownSignal = opened.signal;
      byId("window").defaultValue = window; // Shown until the viewer types their own.
      await refresh();
      if (isHere(opened)) byId("plot").classList.remove("loading");
    } catch (error) {
      if (isHere(opened)) complain(error.message);
    }
    render();
  }

  /** Show what the file holds now, unless the viewer has changed something in the meantime. */
  async function refresh() {
    const asked = place(), editsBefore = edits;
    const saved = await ask("frames", asked);
    if (edits === editsBefore) adopt(asked, saved);
  }

  function adopt(asked, saved) {
    if (!isHere(asked) || dragged) return;
    [frames, done] = [saved.frames, new Set(saved.done)];
    unsent.filter(isHere).forEach(applyLocally);
    render();
  }

  function applyLocally({ signal, remove, add }) {
    frames = frames.filter((frame) => !same(frame, remove) && !same(frame, add));
    if (Array.isArray(add)) frames = [...frames, add].sort((a, b) => a[0] - b[0]);
    if (remove === "seen") done.delete(signal); else done.add(signal);
  }

  function hasName() {
    complain(place().viewer ? "" : "Type your name first: marks are saved under it.");
    if (!place().viewer) byId("viewer").focus();
    return Boolean(place().viewer);
  }

  function change(remove, add) {
    if (same(remove, add) || !hasName()) return render();
    // Deleting the last frame leaves the signal seen, so undoing a first frame takes two changes.
    const wasUnseen = Array.isArray(add) && !done.has(place().signal);
    undoable.push([[add, remove], ...(wasUnseen ? [["seen", null]] : [])]);
    enqueue(remove, add);
  }

  function enqueue(remove, add) {
    unsent.push({ ...place(), remove, add });
    applyLocally(unsent.at(-1));
    selected = Array.isArray(add) ? add : null;
    edits++;
    send();
  }

  async function send() {
    if (sending) return render();
    [sending, stalled] = [true, false];
    render();
    try {
      while (unsent.length) {
        const saved = await ask("change", unsent[0]);
        adopt(unsent.shift(), saved);
      }
    } catch (error) {
      stalled = true;
      byId("unsaved").firstChild.textContent = `Your last changes are not saved. ${error.message}`;
    }
    sending = false;
    render();
  }

  function render() {
    const signals = byId("signal"), loading = byId("plot").classList.contains("loading");
    selected = frames.find((frame) => same(frame, selected)) ?? null;
    for (const option of signals.options) option.textContent = option.value + (done.has(option.value) ? " ✓" : "");
    byId("progress").textContent = `${done.size} of ${signals.length} seen`;
    byId("previous").disabled = signals.selectedIndex === 0;
    byId("next").disabled = signals.selectedIndex === signals.length - 1;
    byId("add").disabled = byId("suggest").disabled = loading;
    byId("delete").disabled = !selected;
    byId("undo").disabled = !undoable.length;
    byId("nothing").disabled = loading || frames.length > 0;
    byId("nothing").checked = !loading && !frames.length && done.has(signals.value);
    byId("unsaved").hidden = !stalled;
    const [text, tone] = stalled ? ["Not saved", "caution"] : unsent.length ? ["Saving", ""]
      : loading ? ["Loading", ""] : ["Saved", "good"];
    Object.assign(byId("status"), { textContent: text, className: `badge ${tone}` });
    byId("frames").tBodies[0].replaceChildren(...frames.map(frameRow));
    if (plot.range) drawFrames();
  }

  function frameRow(frame) {
    const row = Object.assign(document.createElement("tr"), { className: frame === selected ? "selected" : "" });
    for (const time of frame) row.insertCell().textContent = plot.timeText(time);
    row.onclick = () => {
      const length = frame[1] - frame[0];
      selected = frame;
      plot.setRange(frame[0] - 2 * length, frame[1] + 2 * length);
      plot.panels.focus();
      render();
    };
    return row;
  }

  function drawFrames() {
    const shown = dragged?.to ? [...frames.filter((frame) => frame !== dragged.from), dragged.to] : frames;
    plot.overlay.replaceChildren(...shown.filter(([start, end]) => end > plot.range[0] && start < plot.range[1]).map((frame) => {
      const box = Object.assign(document.createElement("div"), { className: "frame", frame });
      box.classList.toggle("selected", frame === selected || frame === dragged?.to);
      for (const side of ["start", "end"]) append(box, "div", { className: `edge ${side}`, frame, side });
      return plot.place(box, frame);
    }));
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
    const shift = Math.min(Math.max(by, plot.whole[0] - start), plot.whole[1] - end);
    return between(start + shift, end + shift);
  }

  function startDrag(down) {
    if (down.button !== 0 || down.shiftKey) return;
    if (!hasName()) return down.preventDefault();
    const { frame = null, side } = down.target, grabbed = plot.timeAt(down);
    const fixedEnd = frame ? frame[side === "start" ? 1 : 0] : grabbed;
    dragged = { from: frame, to: null };
    followDrag(plot.panels, down, (move) => {
      if (!dragged.to && Math.abs(move.clientX - down.clientX) < Plot.LEAST_DRAG_PX) return;
      const time = plot.timeAt(move);
      dragged.to = frame && !side ? shifted(frame, time - grabbed) : between(fixedEnd, time);
      drawFrames();
    }, (released) => {
      const { to } = dragged;
      [dragged, selected] = [null, frame];
      if (released && to) change(frame, to); else render();
    });
  }

  async function suggest() {
    const asked = place();
    if (!hasName()) return;
    byId("suggested").textContent = "Training…";
    const { regions = [], basis, message } = await ask("suggest", { ...asked, window: byId("window").value })
      .catch((error) => error);
    if (!isHere(asked)) return;
    const [starts, ends] = ["start", "end"].map((side) => regions.map((region) => region[side]));
    plot.set({ shading: [{ type: "Spans", starts, ends, colour: SUGGESTED_COLOUR, opacity: 0.22 }] });
    byId("suggested").textContent = message
      ?? `${regions.length || "No"} ${regions.length === 1 ? "region" : "regions"} shaded in green. ${basis}`;
  }

  function step(by) {
    const signals = byId("signal");
    if (!signals.options[signals.selectedIndex + by]) return;
    signals.selectedIndex += by;
    open();
  }

  const actions = {
    previous: () => step(-1),
    next: () => step(1),
    add: () => {
      const centre = plot.range[0] + plot.span / 2, half = plot.span / 20;
      change(null, between(centre - half, centre + half));
    },
    delete: () => selected && change(selected, null),
    undo: () => undoable.pop()?.forEach(([remove, add]) => enqueue(remove, add)),
    nothing: () => (byId("nothing").checked ? change(null, "seen") : change("seen", null)),
    retry: send,
    discard: () => { [unsent.length, stalled] = [0, false]; open(); },
    suggest,
  };
  onClicks(actions);
  plot.addEventListener("draw", drawFrames);
  plot.panels.addEventListener("pointerdown", startDrag);
  for (const id of ["viewer", "signal", "view"]) byId(id).addEventListener("change", open);

  // Listening on the way down lets the arrows move a selected frame before they pan the plot.
  addEventListener("keydown", (event) => {
    if (event.target.matches("input:not([type=checkbox]), select") || event.altKey || dragged) return;
    const nudge = (sign) => selected && (() =>
      change(selected, shifted(selected, sign * Math.max(plot.step, plot.span / 200))));
    const action = event.ctrlKey || event.metaKey ? { z: actions.undo }[event.key] : {
      n: actions.next, p: actions.previous, Delete: actions.delete, Backspace: actions.delete,
      ArrowLeft: nudge(-1), ArrowRight: nudge(1), Escape: () => { selected = null; render(); },
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }, true);
  addEventListener("focus", () => shownSignal && refresh().catch((error) => complain(error.message)));
  addEventListener("beforeunload", (event) => { if (unsent.length) event.preventDefault(); });

  const remembered = new URLSearchParams(location.hash.slice(1));
  for (const id of ["viewer", "signal", "view"]) {
    const control = byId(id), value = remembered.get(id);
    if (value && (!control.options || [...control.options].some((option) => option.value === value))) {
      control.value = value;
    }
  }
  open();
})();
