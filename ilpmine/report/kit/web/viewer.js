/* A zoomable view of a long signal. Drawing costs pixels, not samples: each pixel column shows the
   exact minimum and maximum under it, looked up in a pyramid, so that no spike is ever dropped. */
"use strict";

const SignalViewer = (() => {
  const MARGIN = { left: 64, right: 12, top: 6, bottom: 24 };
  const LANE_GAP = 8;
  const LEGEND_HEIGHT = 9;
  const OVERVIEW_HEIGHT = 36;
  const BIN_PIXELS = 16;
  const QUARTILE_SAMPLE = 512;
  const DAY = 86400;
  const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600,
    43200, DAY, 2 * DAY, 7 * DAY, 14 * DAY, 28 * DAY];

  function decode(text, ArrayType) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    return new ArrayType(bytes.buffer);
  }

  /** The first index whose value is not below `value`. */
  function lowerBound(sorted, value) {
    let low = 0, high = sorted.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle] < value) low = middle + 1; else high = middle;
    }
    return low;
  }

  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  // Both pass over NaN, which marks a missing value.
  const lesser = (a, b) => (b < a || a !== a ? b : a);
  const greater = (a, b) => (b > a || a !== a ? b : a);

  function halve(values, pick) {
    const half = new Float64Array(values.length >> 1);
    for (let i = 0; i < half.length; i++) half[i] = pick(values[2 * i], values[2 * i + 1]);
    return half;
  }

  /** One column, answering questions about any range of rows without reading all of them. */
  class Column {
    constructor(name, colour, values) {
      Object.assign(this, { name, colour, values, lows: [values], highs: [values] });
      while (this.lows.at(-1).length > 1) {
        this.lows.push(halve(this.lows.at(-1), lesser));
        this.highs.push(halve(this.highs.at(-1), greater));
      }
    }

    extent(from, to) {
      let low = NaN, high = NaN;
      for (let level = 0; from < to; level++, from = (from + 1) >> 1, to >>= 1) {
        const lows = this.lows[level], highs = this.highs[level];
        if (from & 1) { low = lesser(low, lows[from]); high = greater(high, highs[from]); }
        if (to & 1) { low = lesser(low, lows[to - 1]); high = greater(high, highs[to - 1]); }
      }
      return [low, high];
    }

    mean(from, to) {
      if (!this.sums) {
        this.sums = new Float64Array(this.values.length + 1);
        this.counts = new Uint32Array(this.values.length + 1);
        this.values.forEach((value, i) => {
          this.sums[i + 1] = this.sums[i] + (value || 0);
          this.counts[i + 1] = this.counts[i] + (value === value);
        });
      }
      return (this.sums[to] - this.sums[from]) / (this.counts[to] - this.counts[from]);
    }

    /** Exact up to QUARTILE_SAMPLE rows; beyond, from a golden-ratio sample, which no period aliases. */
    quartiles(from, to) {
      const rows = to - from, size = Math.min(rows, QUARTILE_SAMPLE);
      const sample = new Float64Array(size);
      let known = 0;
      for (let i = 0; i < size; i++) {
        const turn = i * 0.6180339887498949;
        const value = this.values[from + (rows === size ? i : Math.floor((turn - Math.floor(turn)) * rows))];
        if (value === value) sample[known++] = value;
      }
      const sorted = sample.subarray(0, known).sort();
      return [0.25, 0.5, 0.75].map((share) => {
        const place = share * (sorted.length - 1), below = sorted[Math.floor(place)];
        return below + (sorted[Math.ceil(place)] - below) * (place % 1);
      });
    }
  }

  function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
  }

  function multiples(step, low, high) {
    const first = Math.ceil(low / step);
    const length = clamp(Math.floor(high / step) - first + 1, 0, 2000);
    return Array.from({ length }, (_, i) => (first + i) * step);
  }

  function formatNumber(value, step) {
    if (Math.abs(value) < step / 2) return "0";
    const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)), 0, 15);
    if (step >= 1e6 || step < 1e-5) return value.toExponential(digits).replace("e+", "e");
    return String(Number(value.toPrecision(digits + 1)));
  }

  // Date-times are shown as the file has them, never moved into the browser's time zone.
  const stamp = (time) => new Date(Math.round(time * 1000)).toISOString().replace("T", " ");

  function element(tag, className, parent) {
    return parent.appendChild(Object.assign(document.createElement(tag), { className }));
  }

  function blankContext(canvas, width, height) {
    const scale = window.devicePixelRatio || 1;
    const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
    const context = canvas.getContext("2d");
    if (context.reset && canvas.width === size.width && canvas.height === size.height) context.reset();
    else Object.assign(canvas, size);
    canvas.style.height = `${height}px`;
    context.scale(scale, scale);
    context.font = "11px system-ui, sans-serif";
    context.lineJoin = "round";
    return context;
  }

  /** Call `move` until the pointer is released, then `finish` with whether it was not cancelled. */
  function followDrag(target, event, move, finish = () => {}) {
    const dragging = new AbortController();
    const end = (last) => { dragging.abort(); finish(last.type === "pointerup"); };
    target.setPointerCapture(event.pointerId);
    for (const [type, listener] of [["pointermove", move], ["pointerup", end], ["pointercancel", end]]) {
      target.addEventListener(type, listener, { signal: dragging.signal });
    }
  }

  return class extends EventTarget {
    static followDrag = followDrag;

    /** Options: `view`, `height` in pixels, `dragPans` (false leaves plain drags to the caller) and
        `wheelZooms` (false lets the page scroll, unless Ctrl is held or the plot has the focus). */
    constructor(container, signal, options = {}) {
      super();
      Object.assign(this, { view: "line", height: 300, dragPans: true, wheelZooms: false, bands: [] }, options);
      container.classList.add("viewer");
      this.plot = element("div", "viewer-plot", container);
      this.plot.tabIndex = 0;
      this.canvas = element("canvas", "", this.plot);
      this.overlay = element("div", "viewer-overlay", this.plot);
      this.overlay.style.inset = `0 ${MARGIN.right}px ${MARGIN.bottom}px ${MARGIN.left}px`;
      this.overview = element("canvas", "viewer-overview", container);
      this.readout = element("div", "viewer-readout", container);
      this.#listen();
      this.setSignal(signal);
      new ResizeObserver(() => this.redraw()).observe(container);
    }

    /** Show another signal, as `ilpmine.report.kit.viewer.viewer_data` encodes it. */
    setSignal(signal) {
      this.time = decode(signal.time, Float64Array);
      this.columns = signal.columns.map(({ name, colour, offset, values }) => {
        const exact = new Float64Array(decode(values, Float32Array));
        for (let i = 0; i < exact.length; i++) exact[i] += offset;
        return new Column(name, colour, exact);
      });
      Object.assign(this, { isDatetime: signal.is_datetime, step: signal.step, maxGap: signal.max_gap });
      this.whole = [this.time[0], signal.end];
      this.composite = null;
      this.plot.setAttribute("aria-label", `Plot of ${signal.name}`);
      this.readout.textContent = "";
      this.setRange(...this.whole);
    }

    /** One of line, three-axis, composite, bar and box. */
    setView(view) { this.view = view; this.redraw(); }

    /** Shade intervals behind the signal: [{start, end, colour, label}]. */
    setBands(bands) { this.bands = bands; this.redraw(); }

    setRange(start, end) {
      const [first, last] = this.whole;
      const span = Math.min(Math.max(end - start, 4 * this.step), last - first);
      this.start = clamp((start + end - span) / 2, first, last - span);
      this.end = this.start + span;
      this.redraw();
    }

    zoom(factor, centre = (this.start + this.end) / 2) {
      if (factor < 1 && this.end - this.start <= 4.001 * this.step) return;
      this.setRange(centre + (this.start - centre) * factor, centre + (this.end - centre) * factor);
    }

    pan(shareOfWidth) {
      const shift = shareOfWidth * (this.end - this.start);
      this.setRange(this.start + shift, this.end + shift);
    }

    timeAt(clientX, [start, end] = [this.start, this.end]) {
      const box = this.overlay.getBoundingClientRect();
      return start + ((clientX - box.left) / box.width) * (end - start);
    }

    /** The nearest sample time or the signal's end; inside a gap, the time itself. */
    snap(time) {
      const row = lowerBound(this.time, clamp(time, ...this.whole));
      const before = this.time[Math.max(row - 1, 0)], after = this.time[row] ?? this.whole[1];
      if (time - before > this.maxGap && after - time > this.maxGap) {
        return before + Math.round((time - before) / this.step) * this.step;
      }
      return time - before < after - time ? before : after;
    }

    formatTime(time) {
      if (!this.isDatetime) return formatNumber(time, this.step / 100);
      return stamp(time).slice(0, this.step < 1 ? 23 : 19);
    }

    /** Draw at the next frame, once however often it is asked for, then send a "draw" event. */
    redraw() {
      this.pending ||= requestAnimationFrame(() => { this.pending = 0; this.draw(); });
    }

    draw() {
      this.width = this.plot.clientWidth - MARGIN.left - MARGIN.right;
      if (this.width <= 0) return;
      const lanes = this.#lanes();
      const height = Math.max(this.height, 80 * lanes.length);
      const context = blankContext(this.canvas, this.plot.clientWidth, height);
      const laneHeight = (height - MARGIN.top - MARGIN.bottom + LANE_GAP) / lanes.length;
      this.ink = getComputedStyle(this.plot).color;
      context.translate(MARGIN.left, 0);
      this.#drawBands(context, [this.start, this.end], height - MARGIN.bottom, true);
      this.#drawTimeAxis(context, height - MARGIN.bottom);
      lanes.forEach((lane, i) => this.#drawLane(context, lane, MARGIN.top + i * laneHeight, laneHeight - LANE_GAP));
      this.#drawOverview(lanes[0][0]);
      this.dispatchEvent(new Event("draw"));
    }

    #lanes() {
      if (this.view === "three-axis") return [this.columns];
      if (this.view !== "composite") return this.columns.map((column) => [column]);
      if (!this.composite) {
        const squares = new Float64Array(this.time.length);
        for (const { values } of this.columns) {
          for (let i = 0; i < squares.length; i++) squares[i] += values[i] * values[i];
        }
        const name = `length of (${this.columns.map((column) => column.name).join(", ")})`;
        this.composite = new Column(name, this.columns[0].colour, squares.map(Math.sqrt));
      }
      return [[this.composite]];
    }

    #x(time, [start, end] = [this.start, this.end]) { return ((time - start) / (end - start)) * this.width; }

    #timeStep(pixels) {
      const least = ((this.end - this.start) * pixels) / this.width;
      if (!this.isDatetime || least < 1) return roundStep(least);
      return CLOCK_STEPS.find((step) => step >= least) ?? DAY * roundStep(least / DAY);
    }

    #rule(context, x, y, width, height) {
      context.fillStyle = this.ink;
      context.globalAlpha = 0.12;
      context.fillRect(Math.round(x), Math.round(y), width, height);
      context.globalAlpha = 1;
    }

    #drawTimeAxis(context, bottom) {
      const step = this.#timeStep(90);
      context.textAlign = "center";
      multiples(step, this.start, this.end).forEach((time, i) => {
        let label = formatNumber(time, step);
        if (this.isDatetime) {
          const from = i === 0 || time % DAY === 0 ? 0 : 11;
          const to = step < 1 ? 23 : step < 60 ? 19 : time % DAY === 0 ? 10 : 16;
          label = stamp(time).slice(step < 60 ? 11 : from, to);
        }
        const half = context.measureText(label).width / 2;
        this.#rule(context, this.#x(time), 0, 1, bottom + 4);
        context.fillText(label, Math.min(this.#x(time), this.width + MARGIN.right - half), bottom + 16);
      });
    }

    #drawBands(context, range, height, labelled) {
      context.textAlign = "left";
      for (const { start, end, colour, label } of this.bands) {
        const left = Math.max(this.#x(start, range), 0), right = Math.min(this.#x(end, range), this.width);
        if (right <= left) continue;
        Object.assign(context, { fillStyle: colour, globalAlpha: labelled ? 0.22 : 0.5 });
        context.fillRect(left, 0, Math.max(right - left, 1.5), height);
        Object.assign(context, { fillStyle: this.ink, globalAlpha: 1 });
        if (labelled && label && context.measureText(label).width + 8 < right - left) {
          context.fillText(label, left + 4, height - 5);
        }
      }
    }

    #drawLane(context, columns, top, height) {
      const bins = this.view === "bar" || this.view === "box" ? this.#bins() : null;
      const from = bins ? bins[0]?.from : Math.max(lowerBound(this.time, this.start) - 1, 0);
      const to = bins ? bins.at(-1)?.to : Math.min(lowerBound(this.time, this.end) + 1, this.time.length);
      const shown = this.view === "bar" ? [0, ...bins.map((bin) => columns[0].mean(bin.from, bin.to))]
        : columns.flatMap((column) => column.extent(from, to));
      let low = shown.reduce(lesser) || 0, high = shown.reduce(greater) || 0;
      const padding = 0.08 * (high - low || Math.abs(high) || 1);
      [low, high] = [low - padding, high + padding];
      const y = (value) => top + height - ((height - LEGEND_HEIGHT) * (value - low)) / (high - low);
      const step = roundStep(((high - low) * Math.min(36, height / 4)) / height);
      context.textAlign = "right";
      for (const value of multiples(step, low, high)) {
        this.#rule(context, 0, y(value), this.width, 1);
        context.fillText(formatNumber(value, step), -6, y(value) + 4);
      }
      context.save();
      context.beginPath();
      context.rect(0, top, this.width, height);
      context.clip();
      for (const column of columns) {
        context.fillStyle = context.strokeStyle = column.colour;
        if (bins) this.#drawBins(context, column, bins, y);
        else this.#drawLine(context, column, [this.start, this.end], y);
      }
      context.restore();
      this.#drawLegend(context, columns, top);
    }

    #drawLegend(context, columns, top) {
      let left = 6;
      context.textAlign = "left";
      for (const { name, colour } of columns) {
        context.fillStyle = colour;
        context.fillRect(left, top + 2, 10, 3);
        context.fillStyle = this.ink;
        context.fillText(name, left + 14, top + 7);
        left += context.measureText(name).width + 28;
      }
    }

    /** Lone samples and dense pixel columns become thin bars: far cheaper than one jagged stroke. */
    #drawLine(context, column, range, y) {
      const { time } = this, { values } = column;
      const perPixel = (range[1] - range[0]) / this.width;
      const stop = Math.min(lowerBound(time, range[1]) + 1, time.length);
      const joins = (row) => time[row] - time[row - 1] <= this.maxGap && !Number.isNaN(values[row - 1] + values[row]);
      context.beginPath();
      for (let from = Math.max(lowerBound(time, range[0]) - 1, 0), to; from < stop; from = to) {
        const x = this.#x(time[from], range);
        to = clamp(lowerBound(time, range[0] + (Math.floor(x) + 1) * perPixel), from + 1, stop);
        if (to - from > 1) {
          const touches = joins(from) && time[from] - time[from - 1] < perPixel;
          const [low, high] = column.extent(from - touches, to);
          context.fillRect(Math.floor(x), y(high) - 0.6, 1, y(low) - y(high) + 1.2);
          if (touches) continue;
        } else if (!joins(from) && !joins(to)) context.fillRect(x - 1, y(values[from]) - 1, 2, 2);
        if (!joins(from)) continue;
        context.moveTo(this.#x(time[from - 1], range), y(values[from - 1]));
        context.lineTo(x, y(values[from]));
      }
      context.lineWidth = 1.2;
      context.stroke();
    }

    /** Bins of a round duration on a fixed grid, so that they hold still while the view pans. */
    #bins() {
      const step = Math.max(this.#timeStep(BIN_PIXELS), this.step);
      return multiples(step, this.start - step, this.end).map((start) => ({
        left: this.#x(start), right: this.#x(start + step),
        from: lowerBound(this.time, start - step * 1e-6), to: lowerBound(this.time, start + step * (1 - 1e-6)),
      })).filter((bin) => bin.to > bin.from);
    }

    #drawBins(context, column, bins, y) {
      for (const { left, right, from, to } of bins) {
        const x = left + 0.15 * (right - left), width = 0.7 * (right - left);
        if (this.view === "bar") {
          context.fillRect(x, y(0), width, y(column.mean(from, to)) - y(0));
          continue;
        }
        const [low, high] = column.extent(from, to).map(y);
        const [q1, median, q3] = column.quartiles(from, to).map(y);
        context.fillRect(x + width / 2 - 0.5, high, 1, q3 - high);
        context.fillRect(x + width / 2 - 0.5, q1, 1, low - q1);
        for (const cap of [low, high]) context.fillRect(x + width / 4, cap - 0.5, width / 2, 1);
        context.fillRect(x, median - 1, width, 2);
        context.strokeRect(x, q3, width, q1 - q3);
        context.globalAlpha = 0.25;
        context.fillRect(x, q3, width, q1 - q3);
        context.globalAlpha = 1;
      }
    }

    #drawOverview(column) {
      const context = blankContext(this.overview, this.plot.clientWidth, OVERVIEW_HEIGHT);
      const [low, high] = column.extent(0, this.time.length);
      context.translate(MARGIN.left, 0);
      this.#drawBands(context, this.whole, OVERVIEW_HEIGHT, false);
      Object.assign(context, { fillStyle: this.ink, strokeStyle: this.ink, globalAlpha: 0.55 });
      this.#drawLine(context, column, this.whole,
        (value) => OVERVIEW_HEIGHT - 3 - ((OVERVIEW_HEIGHT - 6) * (value - low)) / (high - low || 1));
      const left = this.#x(this.start, this.whole), width = Math.max(this.#x(this.end, this.whole) - left, 2);
      context.strokeRect(left, 0.5, width, OVERVIEW_HEIGHT - 1);
      context.globalAlpha = 0.08;
      context.fillRect(left, 0, width, OVERVIEW_HEIGHT);
    }

    #describe(time) {
      const row = Math.min(lowerBound(this.time, this.snap(time)), this.time.length - 1);
      const values = this.columns.map(({ name, values }) =>
        `${name} ${Number.isNaN(values[row]) ? "missing" : Number(values[row].toPrecision(6))}`);
      const band = this.bands.find(({ start, end, label }) => label && start <= time && time < end);
      return [this.formatTime(this.time[row]), ...values, ...(band ? [band.label] : [])].join("  ·  ");
    }

    #listen() {
      this.plot.addEventListener("wheel", (event) => {
        if (!this.wheelZooms && !event.ctrlKey && document.activeElement !== this.plot) return;
        event.preventDefault();
        if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.width);
        else this.zoom(Math.exp(clamp(event.deltaY, -200, 200) / 400), this.timeAt(event.clientX));
      }, { passive: false });
      this.plot.addEventListener("pointerdown", (down) => {
        if (down.button === 2 || !(this.dragPans || down.shiftKey || down.button === 1)) return;
        const grabbed = this.timeAt(down.clientX);
        followDrag(this.plot, down, (move) => this.pan((grabbed - this.timeAt(move.clientX)) / (this.end - this.start)));
      });
      this.plot.addEventListener("pointermove", (event) => {
        this.readout.textContent = this.#describe(this.timeAt(event.clientX));
      });
      this.plot.addEventListener("dblclick", () => this.setRange(...this.whole));
      this.plot.addEventListener("keydown", (event) => {
        const action = {
          "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2),
          "0": () => this.setRange(...this.whole), ArrowLeft: () => this.pan(-0.2), ArrowRight: () => this.pan(0.2),
        }[event.key];
        if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        action();
      });
      this.overview.addEventListener("pointerdown", (down) => {
        const centre = ({ clientX }) => {
          const time = this.timeAt(clientX, this.whole), half = (this.end - this.start) / 2;
          this.setRange(time - half, time + half);
        };
        centre(down);
        followDrag(this.overview, down, centre);
      });
    }
  };
})();
