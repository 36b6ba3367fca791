/* Charts one above the other, redrawn at any width, and zooming together if they share a time axis.
   Each <div class="chart"> that holds a JSON script of charts becomes one by itself. */
"use strict";

class Plot extends EventTarget {
  static LEAST_DRAG_PX = 5;
  static NEAR_PX = 4;

  /** Options: `isZoomable`; `hasOverview`; `dragZooms` (false leaves plain drags to the caller);
      `wheelZooms` (false lets the page scroll unless Ctrl is held); and `look`, for `Charts.draw`. */
  constructor(container, options = {}) {
    super();
    Object.assign(this, { container, charts: [], shading: [], key: "", dragZooms: true, left: 0 }, options);
    this.panels = append(container, "div", { className: "panels" });
    this.drawn = append(this.panels, "div");
    this.overlay = append(this.panels, "div", { className: "overlay" });
    if (this.isZoomable) this.#listen();
    // Drawing changes the height, so it waits a frame rather than resize inside the observer.
    new ResizeObserver(() => container.clientWidth !== this.outerWidth && this.redraw()).observe(container);
    addEventListener("layout", () => this.draw());
  }

  /** Charts as `chart_json` wrote them, made ready for `show`. */
  static unpack(charts) {
    const ready = async (mark) => (mark.values?.packed && !mark.series ? { ...mark, series: await Series.of(mark) } : mark);
    return Promise.all(charts.map(async (chart) => ({ ...chart, marks: await Promise.all(chart.marks.map(ready)) })));
  }

  /** Draw unpacked charts. A zoomable plot spans the first one's `x_range`. */
  show(charts, range) {
    this.lines = charts.flatMap(({ marks }) => marks.filter(({ series }) => series));
    const step = Math.min(...this.lines.filter(({ series }) => series.time.length > 1).map((line) => line.step));
    Object.assign(this, { charts, whole: charts[0].x_range, left: 0, step: Number.isFinite(step) ? step : 1 });
    if (this.isZoomable) this.setRange(...(range ?? this.whole));
    if (this.overview) this.overview.charts = [{ marks: this.lines.filter(({ label }) => label === this.lines[0].label), x_range: this.whole, height_px: 34 }];
    this.draw();
    return this;
  }

  /** Change `key`, which hides marks that have another, or `shading`, marks behind every chart. */
  set(change) {
    Object.assign(this, change);
    this.redraw();
  }

  setRange(start, end) {
    const [first, last] = this.whole, span = Math.min(Math.max(end - start, 4 * this.step), last - first);
    const from = clamp((start + end - span) / 2, first, last - span);
    if (this.readout) this.readout.textContent = "";
    this.set({ range: [from, from + span], span });
    this.dispatchEvent(new Event("range"));
  }

  /** The range in view, or null if that is everything. */
  get zoomed() { return this.range && this.span < 0.9999 * (this.whole[1] - this.whole[0]) ? this.range : null; }

  zoom(factor, centre = this.range[0] + this.span / 2) {
    if (factor > 1 || this.span > 4.001 * this.step) this.setRange(...this.range.map((time) => centre + (time - centre) * factor));
  }

  pan(shareOfWidth) { this.setRange(...this.range.map((time) => time + shareOfWidth * this.span)); }

  timeAt({ clientX }) {
    const box = this.overlay.getBoundingClientRect(), [start, end] = this.range ?? this.charts[0].x_range;
    return start + (clientX - box.left) / box.width * (end - start);
  }

  timeText(time) { return Axes.timeText(this.charts[0], time, this.step); }

  /** Stretch an element of the overlay over an interval. */
  place(element, interval) {
    const [start, end] = this.range ?? this.charts[0].x_range;
    const [left, right] = interval.map((time) => clamp(100 * (time - start) / (end - start), -2, 102));
    Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
    return element;
  }

  /** Follow a drag, and hand the interval that it covers to `choose`; a click hands over nothing. */
  select(down, choose) {
    const band = append(this.overlay, "div", { className: "selection", hidden: true }), from = this.timeAt(down);
    let interval;
    followDrag(this.panels, down, (move) => {
      if (!interval && Math.abs(move.clientX - down.clientX) < Plot.LEAST_DRAG_PX) return;
      interval = [from, this.timeAt(move)].sort((a, b) => a - b);
      this.place(band, interval).hidden = false;
    }, (isReleased) => {
      band.remove();
      if (isReleased) choose(interval);
    });
  }

  /** Draw at the next frame, once however often it is asked for. */
  redraw() { this.pending ||= requestAnimationFrame(() => this.draw()); }

  /** Draw now, then send a "draw" event. */
  draw() {
    cancelAnimationFrame(this.pending);
    this.pending = 0;
    if (this.outerWidth !== this.container.clientWidth) this.left = 0;
    this.outerWidth = this.container.clientWidth;
    if (this.outerWidth < 60 || !this.charts.length) return;
    const charts = this.charts.map((chart) => ({ ...chart, marks: [...this.shading, ...chart.marks] }));
    const views = charts.map((chart) => Charts.measure(chart, this.outerWidth, this));
    // Panels line up, and their margin never shrinks under a moving pointer.
    this.left = this.look?.left ?? Math.max(this.left, this.isZoomable ? 58 : 0, ...views.map(({ left }) => left));
    const panels = document.createDocumentFragment(), { left, isZoomable } = this;
    charts.forEach((chart, i) => {
      const isAttached = isZoomable && i + 1 < charts.length && !charts[i + 1].title;
      Charts.draw(panels, chart, { ...views[i], left, isZoomable, isAttached, ...this.look });
    });
    this.drawn.replaceChildren(panels);
    this.overlay.style.inset = `0 ${views[0].right}px 0 ${left}px`;
    if (this.overview) this.#drawOverview();
    this.dispatchEvent(new Event("draw"));
  }

  #drawOverview() {
    const { overview, shading, key, left } = this, now = [overview.charts, shading, key, left];
    if (now.some((each, i) => each !== overview.basis?.[i])) {
      Object.assign(overview, { shading, key, look: { left, isBare: true }, basis: now }).draw();
    }
    overview.place(overview.overlay.firstChild, this.range);
  }

  /** Each column's value at the pointer. A sample from another time is never passed off as this one's. */
  #describe(pointed) {
    const near = Plot.NEAR_PX * this.span / this.overlay.clientWidth, columns = new Map();
    for (const { series, label, step, thinned } of this.lines.filter((line) => "thinned" in line)) {
      const sample = series.nearest(pointed), isHere = sample.distance <= Math.max(near, step / 2) || (sample.isDrawn && !thinned);
      if (!columns.get(label)?.isHere) columns.set(label, { ...sample, isHere });
    }
    const found = [...columns.values()].filter(({ isHere }) => isHere).sort((a, b) => a.distance - b.distance);
    const time = this.timeText(found[0]?.time ?? pointed);
    const values = [...columns].map(([label, { isHere, isDrawn, value, time: own }]) => {
      if (!isHere) return `${label}: ${isDrawn ? "not kept in this page" : "no data"}`;
      return `${label} ${Number(value.toPrecision(7))}${this.timeText(own) === time ? "" : ` at ${this.timeText(own)}`}`;
    });
    return [time, ...values].join("  ·  ");
  }

  #listen() {
    const { container, panels } = this;
    container.classList.add("zoomable");
    panels.tabIndex = 0;
    if (this.hasOverview) this.#addOverview();
    this.readout = append(container, "div", { className: "readout" });
    panels.addEventListener("wheel", (event) => {
      if (!this.wheelZooms && !event.ctrlKey) return;
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.outerWidth);
      else this.zoom(Math.exp(clamp(event.deltaY, -200, 200) / 400), this.timeAt(event));
    }, { passive: false });
    panels.addEventListener("pointerdown", (down) => {
      const grabbed = this.timeAt(down);
      if (down.shiftKey || down.button === 1) followDrag(panels, down, (move) => this.pan((grabbed - this.timeAt(move)) / this.span));
      else if (this.dragZooms && !down.button) this.select(down, (interval) => interval && this.setRange(...interval));
    });
    for (const type of ["pointerdown", "pointermove"]) {
      panels.addEventListener(type, (event) => { this.readout.textContent = this.#describe(this.timeAt(event)); });
    }
    panels.addEventListener("dblclick", () => this.setRange(...this.whole));
    panels.addEventListener("pointercancel", () => { this.readout.textContent = ""; });
    panels.addEventListener("pointerleave", (event) => { if (event.pointerType === "mouse") this.readout.textContent = ""; });
    onKeys(this.#keys, () => this.range && !document.querySelector("[data-press]") && document.activeElement === panels);
  }

  #keys = {
    "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
    0: () => this.setRange(...this.whole), ArrowLeft: () => this.pan(-0.25), ArrowRight: () => this.pan(0.25),
  };

  #addOverview() {
    const overview = this.overview = new Plot(append(this.container, "div", { className: "overview" }));
    append(overview.overlay, "div", { className: "selection" });
    const centre = (event) => this.pan((overview.timeAt(event) - this.range[0]) / this.span - 0.5);
    overview.panels.addEventListener("pointerdown", (down) => {
      centre(down);
      followDrag(overview.panels, down, centre);
    });
  }

  /** Let the buttons of `zoom_buttons` in parts.html act on this plot, and its keys work anywhere. */
  useButtons() {
    onKeys(this.#keys, () => this.range);
    for (const button of document.querySelectorAll("[data-press]")) button.onclick = () => this.range && this.#keys[button.dataset.press]();
    return this;
  }
}

Plot.mounted = Promise.all([...document.querySelectorAll(".chart > script")].map(async (data) => {
  const box = data.parentElement, isZoomable = box.matches(".zoomable");
  return new Plot(box, { isZoomable, hasOverview: isZoomable }).show(await Plot.unpack(JSON.parse(data.textContent)));
}));

// A page with no script of its own still keeps its zoom in the address.
addEventListener("DOMContentLoaded", async () => {
  if (Address.isFollowed()) return;
  const plot = (await Plot.mounted).find(({ isZoomable }) => isZoomable);
  await Address.follow((view) => plot?.setRange(...(Address.rangeOf(view) ?? plot.whole)));
  plot?.addEventListener("range", () => Address.adjust(Address.ofRange(plot.zoomed)));
});
