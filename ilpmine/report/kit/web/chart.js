/* Draws one chart of kit/chart.py as SVG. */
"use strict";

const Charts = (() => {
  const FONT_PX = 11.5;
  const ROW_PX = 24;
  const DASHES = { solid: "none", dashed: "5 4", dotted: "1.5 2.5", dashdot: "6 3 1.5 3" };
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${FONT_PX}px ${getComputedStyle(document.body).fontFamily}`;
  const textWidth = (text) => ruler.measureText(text).width;

  function shape(parent, tag, attributes, text) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    if (text) node.textContent = text;
    return parent.appendChild(node);
  }

  /** Text cut to `room` pixels, with the whole of it as a tooltip. */
  function fittedText(parent, attributes, text = "", room) {
    let letters = [...text].slice(0, 200);
    while (letters.length && textWidth(letters.join("")) > room) {
      letters = letters.length > 3 ? [...letters.slice(0, -2), "…"] : [];
    }
    if (text) shape(shape(parent, "text", attributes, letters.join("")), "title", {}, text);
  }

  function xValues(mark) {
    if (mark.series) return [mark.series.time[0], mark.series.time.at(-1)];
    if (mark.type === "Guide") return mark.axis === "x" ? mark.value : [];
    return [mark.x, mark.edges, mark.starts, mark.ends, mark.estimate].flat();
  }

  function yValues(mark, xRange) {
    if (mark.series) return mark.series.extent(...mark.series.rowsIn(xRange));
    if (mark.type === "Line") return pointsInView(mark, xRange).map(([, y]) => y);
    if (mark.type === "Guide") return mark.axis === "y" ? mark.value : [];
    return mark.type === "Bars" ? [0, ...mark.heights] : mark.y;
  }

  function padded(values, padding) {
    const known = values.filter(Number.isFinite);
    if (!known.length) return [0, 1];
    const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((a, b) => pick(a, b)));
    const room = (high - low) * padding || Math.abs(high) * 0.1 || 1;
    return [low >= 0 ? Math.max(0, low - room) : low - room, high + room];
  }

  /** The points of a line that are in view, with one more on each side. */
  function pointsInView(mark, [low, high]) {
    return mark.x.map((x, i) => [x ?? NaN, mark.y[i] ?? NaN])
      .filter((_, i) => !((mark.x[i + 1] ?? low) < low || (mark.x[i - 1] ?? high) > high));
  }

  /** The intervals in view as [left, right, name], in pixels. */
  function intervals({ starts, ends, names }, { x, width }) {
    return starts.map((start, i) => [x(start), x(ends[i]), names?.[i]]).filter(([left, right]) => right >= 0 && left <= width)
      .map(([left, right, name]) => [Math.max(left, -9), Math.min(right, width + 9), name]);
  }

  const box = (left, right, top, height) => `M${left} ${top}h${Math.max(right - left, 1.5)}v${height}H${left}z`;
  const fill = (layer, boxes) => shape(layer, "path", { d: boxes.join(""), stroke: "none" });
  const stroke = (layer, d, width, pattern = "solid") =>
    shape(layer, "path", { d, fill: "none", "stroke-width": width, "stroke-dasharray": DASHES[pattern] });

  function paintSeries(layer, mark, view) {
    const [line, alone, bands] = mark.series.paths(view);
    stroke(layer, line, mark.width);
    if (bands.length) fill(layer, bands);
    if (alone) stroke(layer, alone, mark.width + 2).setAttribute("stroke-linecap", "round");
  }

  /** One for each type of mark. A page may add its own, with a `yValues` if it needs one. */
  const painters = {
    Samples: paintSeries,
    Readings: paintSeries,
    Line(layer, mark, { x, y, xRange, width }) {
      const points = pointsInView(mark, xRange).map(([across, up]) => Number.isFinite(across + up) && [x(across), y(up)]);
      const path = points.map((point, i) => (point ? `${points[i - 1] ? "L" : "M"}${point}` : ""));
      stroke(layer, path.join(""), mark.width, mark.dashed ? "dashed" : "solid");
      if (!mark.dots || points.length > width / 2) return;
      for (const [cx, cy] of points.filter(Boolean)) shape(layer, "circle", { cx, cy, r: 0.8 + mark.width, stroke: "none" });
    },
    Dots(layer, mark, { x, y }) {
      mark.x.forEach((across, i) => mark.y[i] !== null && shape(layer, "circle", { cx: x(across), cy: y(mark.y[i]), r: 3.5 }));
    },
    Bars(layer, { edges, heights }, { x, y }) {
      fill(layer, heights.map((height, i) => box(x(edges[i]), x(edges[i + 1]) - 1, y(height), y(0) - y(height))));
    },
    Spans(layer, mark, view) {
      const spans = intervals(mark, view), { width, height } = view;
      if (!mark.names?.length) return fill(layer, spans.map(([left, right]) => box(left, right, 0, height)));
      stroke(layer, spans.map(([left, right]) => `M${left} 0V${height}M${right} 0V${height}`).join(""), 0.7);
      const fitsUpright = spans.every(([left, right, name]) => left < 0 || right > width || right - left > textWidth(name) + 5);
      for (const [left, right, name] of spans) {
        const from = Math.max(left, 0) + 3, room = Math.min(right, width) - from - 2;
        const turned = { transform: `translate(${from + 9} 2) rotate(-90)`, "text-anchor": "end", class: "halo" };
        if (fitsUpright) fittedText(layer, { x: from, y: 11, class: "halo" }, name, room);
        else if (room > 14) fittedText(layer, turned, name, height * 0.6);
      }
    },
    Guide(layer, mark, { x, y, width, height }) {
      const lines = [mark.value].flat().map((at) => (mark.axis === "x" ? `M${x(at)} 0V${height}` : `M0 ${y(at)}H${width}`));
      stroke(layer, lines.join(""), mark.width ?? 1, mark.pattern);
    },
    Note(layer, mark, { x, y, width }) {
      const half = textWidth(mark.text) / 2;
      const place = { x: clamp(x(mark.x), half, width - half), y: y(mark.y) + (mark.below ? 17 : -8) };
      shape(layer, "text", { ...place, "text-anchor": "middle", class: "halo" }, mark.text).style.fill = mark.colour;
    },
    Row(layer, mark, view) {
      const middle = (view.rows.indexOf(mark.name) + 0.5) * ROW_PX, hasEstimate = Number.isFinite(mark.estimate);
      const spans = intervals(mark, view), thickness = hasEstimate ? 2 : 16;
      fill(layer, spans.map(([left, right]) => box(left, right, middle - thickness / 2, thickness)));
      if (hasEstimate) shape(layer, "circle", { cx: view.x(mark.estimate), cy: middle, r: 4 });
      const [red, green, blue] = [1, 3, 5].map((at) => parseInt(mark.colour.slice(at, at + 2), 16));
      const style = `fill: ${0.3 * red + 0.59 * green + 0.11 * blue > 135 ? "var(--ink)" : "#fff"}`;
      for (const [left, right, name] of spans.filter(([from, to]) => to - from > 40)) {
        fittedText(layer, { x: Math.max(left, 0) + 4, y: middle + 4, style }, name, right - Math.max(left, 0) - 8);
      }
    },
  };

  /** The closest round ticks whose labels fit and do not touch, as {at, text, from, to} in pixels. */
  function xTicks(chart, { x, xRange, width, left, right, tickText = Axes.tickText }) {
    for (let pixels = 52; ; pixels *= 1.3) {
      const step = Axes.roundStep((xRange[1] - xRange[0]) * pixels / width, chart.x_is_clock || chart.x_is_date);
      const ticks = Axes.ticks(chart, step, xRange).map((value, i) => {
        const text = tickText(chart, value, step, i), length = textWidth(text);
        const from = clamp(x(value) - length / 2, -left, width + right - length);
        return { at: x(value), text, from, to: from + length };
      });
      if (ticks.slice(1).every(({ from }, i) => from > ticks[i].to + 8)) return ticks;
    }
  }

  function drawAxes(plot, chart, view) {
    const { x, y, width, height, rows, left } = view, centred = { "text-anchor": "middle" };
    const names = chart.x_names ?? [];
    names.forEach((name, i) => fittedText(plot, { x: x(i), y: height + 16, ...centred }, name, x(1) - x(0) - 4));
    for (const { at, text, from } of view.isAttached || names.length ? [] : xTicks(chart, view)) {
      shape(plot, "path", { d: `M${at} ${rows.length && !view.isZoomable ? 0 : height}V${height + 4}`, class: "rule" });
      shape(plot, "text", { x: from, y: height + 16, class: "tick" }, text);
    }
    for (const [value, text] of view.yTicks) {
      shape(plot, "path", { d: `M0 ${y(value)}H${width}`, class: "rule" });
      shape(plot, "text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, text);
    }
    rows.forEach((name, i) => fittedText(plot, { x: -8, y: (i + 0.5) * ROW_PX + 4, "text-anchor": "end" }, name, left - 8));
    shape(plot, "path", { d: `M0 ${height}H${width}`, class: "axis" });
    fittedText(plot, { x: (width - left / 2) / 2, y: height + 33, ...centred }, chart.x_label, width + left / 2);
    fittedText(plot, { transform: `translate(${11 - left} ${height / 2}) rotate(-90)`, ...centred }, chart.y_label, height + 16);
  }

  function drawLegend(panel, marks) {
    const legend = append(panel, "div", { className: "legend" });
    for (const mark of new Map(marks.filter(({ label }) => label).map((each) => [each.label, each])).values()) {
      const item = append(legend, "span", { textContent: mark.label });
      const { style } = append(item, "i", { className: mark.width || mark.type === "Guide" ? "stroke" : "" });
      const borderTopStyle = mark.dashed || mark.pattern === "dashdot" ? "dashed" : mark.pattern ?? "solid";
      Object.assign(style, { borderColor: mark.colour, opacity: Math.max(mark.opacity ?? 1, 0.3), borderTopStyle });
    }
  }

  /** A chart's ranges and the room that its y axis needs. Marks with another `key` are left out. */
  function measure(chart, outerWidth, { key, range }) {
    const marks = chart.marks.filter((mark) => !key || !mark.key || mark.key === key);
    const xRange = range ?? chart.x_range ?? padded(marks.flatMap(xValues), 0.04);
    const yRange = chart.y_range ?? padded(marks.flatMap((mark) => (painters[mark.type].yValues ?? yValues)(mark, xRange)), 0.1);
    const rows = [...new Set(marks.filter(({ type }) => type === "Row").map(({ name }) => name))];
    const height = rows.length * ROW_PX || chart.height_px;
    const steps = [Math.min(29 / height, 1), 0.2].map((share) => Axes.roundStep((yRange[1] - yRange[0]) * share));
    const step = steps[Axes.multiples(steps[0], yRange).length > 1 ? 0 : 1];
    const yTicks = rows.length || !height ? [] : Axes.multiples(step, yRange).map((value) => [value, Axes.number(value, step)]);
    const names = Math.min(outerWidth * 0.45, Math.max(0, ...rows.map((name) => textWidth(name) + 10)));
    const left = Math.ceil(Math.max(names, ...yTicks.map(([, text]) => textWidth(text) + (chart.y_label ? 26 : 10))));
    return { marks, xRange, yRange, rows, height, yTicks, left, right: 20, outerWidth };
  }

  /** Draw a measured chart. `isAttached` leaves the x axis to the next, and `isBare` has no axes. */
  function draw(parent, chart, measured) {
    const { xRange, yRange, height, left, outerWidth, isBare } = measured, width = outerWidth - left - measured.right;
    const x = (value) => (value - xRange[0]) / (xRange[1] - xRange[0]) * width;
    const y = (value) => (yRange[1] - value) / (yRange[1] - yRange[0]) * height;
    const view = { ...measured, x, y, width }, panel = append(parent, "div", { className: "panel" });
    if (chart.title) append(panel, "div", { className: "title", textContent: chart.title });
    if (!isBare) drawLegend(panel, view.marks);
    const [top, bottom] = isBare ? [0, 1] : [7, chart.x_label ? 39 : view.isAttached ? 6 : 21];
    const size = { width: outerWidth, height: top + height + bottom };
    const svg = shape(panel, "svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-size": FONT_PX, role: "img", "aria-label": chart.title || "Chart" });
    const plot = shape(svg, "g", { transform: `translate(${left} ${top})` });
    if (!isBare) drawAxes(plot, chart, view);
    const bleed = view.isZoomable ? 0 : 5; // room for a dot on the edge
    const frame = { x: -bleed, y: -5, width: width + 2 * bleed, height: height + 10 };
    const clipped = shape(plot, "svg", { ...frame, viewBox: Object.values(frame).join(" ") });
    for (const mark of view.marks) {
      const paint = { fill: mark.colour, stroke: mark.colour, opacity: mark.opacity ?? 1, "data-key": mark.key ?? "" };
      painters[mark.type](shape(clipped, "g", paint), mark, view);
    }
  }

  return { measure, draw, painters, box, fill, stroke, intervals };
})();
