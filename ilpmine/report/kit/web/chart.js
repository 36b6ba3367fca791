"use strict";
// Draws the charts of report/chart.py as SVG. All text goes in as text, never as markup.
const Charts = (() => {
  const FONT_PX = 11.5;
  const ROW_PX = 24;
  const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${FONT_PX}px ${getComputedStyle(document.body).fontFamily}`;

  function shape(parent, tag, attributes, text) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    if (text) node.textContent = text;
    return parent.appendChild(node);
  }

  function element(parent, tag, className, text) {
    const node = Object.assign(document.createElement(tag), { className });
    if (text) node.textContent = text;
    return parent.appendChild(node);
  }

  const textWidth = (text) => ruler.measureText(text).width;

  // Text cut to `room` pixels, with the whole of it as a tooltip.
  function fittedText(parent, attributes, text, room) {
    let letters = [...text].slice(0, 200);
    while (letters.length && textWidth(letters.join("")) > room) {
      letters = letters.length > 3 ? [...letters.slice(0, -2), "…"] : [];
    }
    shape(shape(parent, "text", attributes, letters.join("")), "title", {}, text);
  }

  function clock(seconds, decimals) {
    const whole = Number(Math.abs(seconds).toFixed(decimals));
    const rest = (whole % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
    const minutes = Math.floor(whole / 60) % 60;
    const hours = Math.floor(whole / 3600);
    const front = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
    return `${seconds < 0 && whole ? "-" : ""}${front}:${rest}`;
  }

  function ticks([low, high], count, isClock) {
    const rough = (high - low) / Math.max(count, 2);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = (isClock && rough > 1 && CLOCK_STEPS.find((size) => size >= rough))
      || [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.85) * power;
    const decimals = Math.min(20, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
    const first = Math.ceil(low / step - 1e-9);
    return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => {
      const value = (first + index) * step;
      return [value, isClock ? clock(value, decimals) : value.toFixed(decimals)];
    });
  }

  // The inverse of `_packed` in chart.py.
  async function unpack(mark) {
    if (mark.type !== "Samples" || typeof mark.values !== "string") return mark;
    const packed = Uint8Array.from(atob(mark.values), (letter) => letter.charCodeAt(0));
    const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    const values = new Float64Array(bytes.length / 2);
    for (let row = 0, level = 0; row < values.length; row++) {
      level = (level + bytes[row] + 256 * bytes[row + values.length] - 128) & 0xffff;
      values[row] = level ? mark.low + (level - 1) * mark.unit : NaN;
    }
    return { ...mark, values };
  }

  // The points of a line that are in view, with one more on each side.
  function pointsInView(mark, [low, high]) {
    if (mark.type === "Line") {
      return mark.x.map((x, index) => [x ?? NaN, mark.y[index] ?? NaN])
        .filter((_, index) => !((mark.x[index + 1] ?? low) < low || (mark.x[index - 1] ?? high) > high));
    }
    const first = Math.max(0, Math.floor((low - mark.start) / mark.step));
    const last = Math.min(mark.values.length - 1, Math.ceil((high - mark.start) / mark.step));
    const block = Math.max(1, Math.floor((last - first) / 1500));
    const points = [];
    for (let row = first; row <= last; row += block) {
      const values = mark.values.subarray(row, row + block);
      const ends = block > 1 ? [Math.min(...values), Math.max(...values)] : [values[0]];
      if (values[0] > values.at(-1)) ends.reverse();
      for (const value of ends) points.push([mark.start + row * mark.step, value]);
    }
    return points;
  }

  function xValues(mark) {
    if (mark.type === "Samples") return [mark.start, mark.start + mark.step * (mark.values.length - 1)];
    if (mark.type === "Guide") return mark.axis === "x" ? [mark.value] : [];
    return [mark.x, mark.edges, mark.starts, mark.ends, mark.estimate].flat();
  }

  function yValues(mark) {
    if (mark.points) return mark.points.map(([, y]) => y);
    if (mark.type === "Guide") return mark.axis === "y" ? [mark.value] : [];
    return mark.type === "Bars" ? [0, ...mark.heights] : [mark.y].flat();
  }

  function extent(values, padding) {
    const known = values.filter(Number.isFinite);
    if (!known.length) return [0, 1];
    const low = known.reduce((a, b) => Math.min(a, b));
    const high = known.reduce((a, b) => Math.max(a, b));
    const room = (high - low) * padding || Math.abs(high) * 0.1 || 1;
    return [low >= 0 ? Math.max(0, low - room) : low - room, high + room];
  }

  function paintLine(layer, mark, { x, y, width }) {
    let penIsDown = false;
    const path = mark.points.map(([across, up]) => {
      const command = penIsDown ? "L" : "M";
      penIsDown = Number.isFinite(across + up);
      return penIsDown ? `${command}${x(across).toFixed(1)} ${y(up).toFixed(1)}` : "";
    }).join("");
    const dashes = mark.dashed ? "5 4" : "none";
    shape(layer, "path", { d: path, fill: "none", "stroke-width": mark.width, "stroke-dasharray": dashes });
    if (!mark.dots || mark.points.length > width / 2) return;
    for (const [across, up] of mark.points.filter(([a, b]) => Number.isFinite(a + b))) {
      shape(layer, "circle", { cx: x(across), cy: y(up), r: 0.8 + mark.width, stroke: "none" });
    }
  }

  function block(layer, left, right, top, height) {
    shape(layer, "rect", { x: left, y: top, width: Math.max(right - left, 1.5), height, stroke: "none" });
  }

  const PAINTERS = {
    Samples: paintLine,
    Line: paintLine,
    Dots(layer, mark, { x, y }) {
      mark.x.forEach((across, index) => shape(layer, "circle", { cx: x(across), cy: y(mark.y[index]), r: 3.5 }));
    },
    Bars(layer, mark, { x, y }) {
      mark.heights.forEach((height, index) => {
        block(layer, x(mark.edges[index]), x(mark.edges[index + 1]) - 1, y(height), y(0) - y(height));
      });
    },
    Spans(layer, mark, { x, width, height }) {
      const fitsUpright = mark.names.every((name, index) => {
        const [left, right] = [x(mark.starts[index]), x(mark.ends[index])];
        return left < 0 || right > width || right - left > textWidth(name) + 5;
      });
      mark.starts.forEach((start, index) => {
        const [left, right] = [x(start), x(mark.ends[index])];
        if (right < 0 || left > width) return;
        if (!mark.names.length) return block(layer, left, right, 0, height);
        shape(layer, "path", { d: `M${left} 0V${height}M${right} 0V${height}`, "stroke-width": 0.7 });
        const from = Math.max(left, 0) + 3;
        const room = Math.min(right, width) - from - 2;
        if (fitsUpright) {
          fittedText(layer, { x: from, y: 11, class: "halo" }, mark.names[index], room);
        } else if (room > 14) {
          const turned = { transform: `translate(${from + 9} 2) rotate(-90)`, "text-anchor": "end", class: "halo" };
          fittedText(layer, turned, mark.names[index], height * 0.6);
        }
      });
    },
    Guide(layer, mark, { x, y, width, height }) {
      const upright = mark.axis === "x";
      const at = upright ? x(mark.value) : y(mark.value);
      shape(layer, "path", { d: upright ? `M${at} 0V${height}` : `M0 ${at}H${width}`, "stroke-dasharray": "4 3" });
    },
    Note(layer, mark, { x, y, width }) {
      const half = textWidth(mark.text) / 2;
      const place = { x: Math.min(Math.max(x(mark.x), half), width - half), y: y(mark.y) + (mark.below ? 17 : -8) };
      shape(layer, "text", { ...place, "text-anchor": "middle", class: "halo" }, mark.text).style.fill = mark.colour;
    },
    Row(layer, mark, { x, rows }) {
      const middle = (rows.indexOf(mark) + 0.5) * ROW_PX;
      const thickness = mark.estimate === null ? 14 : 2;
      mark.starts.forEach((start, index) => {
        block(layer, x(start), x(mark.ends[index]), middle - thickness / 2, thickness);
      });
      if (mark.estimate !== null) shape(layer, "circle", { cx: x(mark.estimate), cy: middle, r: 4 });
    },
  };

  function drawAxes(plot, chart, view) {
    const { x, y, width, height, rows, left } = view;
    for (const [value, text] of ticks(view.xRange, width / 64, chart.x_is_clock)) {
      shape(plot, "path", { d: `M${x(value)} ${rows.length && !chart.x_is_clock ? 0 : height}V${height + 4}`, class: "rule" });
      shape(plot, "text", { x: x(value), y: height + 16, "text-anchor": "middle" }, text);
    }
    for (const [value, text] of view.yTicks) {
      shape(plot, "path", { d: `M0 ${y(value)}H${width}`, class: "rule" });
      shape(plot, "text", { x: -6, y: y(value) + 4, "text-anchor": "end" }, text);
    }
    rows.forEach((row, index) => {
      fittedText(plot, { x: -8, y: (index + 0.5) * ROW_PX + 4, "text-anchor": "end" }, row.name, left - 8);
    });
    shape(plot, "path", { d: `M0 ${height}H${width}`, class: "axis" });
    const centred = { "text-anchor": "middle" };
    fittedText(plot, { x: (width - left / 2) / 2, y: height + 33, ...centred }, chart.x_label, width + left / 2);
    fittedText(plot, { transform: `translate(${11 - left} ${height / 2}) rotate(-90)`, ...centred }, chart.y_label, height + 16);
  }

  function drawLegend(parent, marks) {
    const legend = element(parent, "div", "legend");
    for (const mark of marks.filter(({ label }) => label)) {
      const item = element(legend, "span", "", mark.label);
      const swatch = element(item, "i", mark.points || mark.type === "Guide" ? "stroke" : "");
      Object.assign(swatch.style, { borderColor: mark.colour, opacity: Math.max(mark.opacity, 0.3) });
      if (mark.dashed || mark.type === "Guide") swatch.style.borderTopStyle = "dashed";
    }
  }

  // Returns the plot's element and its x scale, which zooming needs.
  function drawChart(parent, chart, outerWidth, { key, range }) {
    const shown = chart.marks.filter((mark) => !key || !mark.key || mark.key === key);
    const xRange = range ?? chart.x_range ?? extent(shown.flatMap(xValues), 0.04);
    const marks = shown.map((mark) => (
      PAINTERS[mark.type] === paintLine ? { ...mark, points: pointsInView(mark, xRange) } : mark));
    const yRange = chart.y_range ?? extent(marks.flatMap(yValues), 0.1);
    const rows = marks.filter(({ type }) => type === "Row");
    const height = rows.length * ROW_PX || chart.height_px;
    const yTicks = rows.length ? [] : ticks(yRange, height / 34);
    const names = Math.min(outerWidth * 0.45, Math.max(0, ...rows.map(({ name }) => textWidth(name) + 10)));
    const numbers = Math.max(0, ...yTicks.map(([, text]) => textWidth(text) + (chart.y_label ? 26 : 10)));
    const left = range ? 58 : Math.max(names, numbers); // panels that zoom together line up
    const width = outerWidth - left - 20;
    const x = (value) => (value - xRange[0]) / (xRange[1] - xRange[0]) * width;
    const y = (value) => (yRange[1] - value) / (yRange[1] - yRange[0]) * height;
    const view = { x, y, width, height, rows, left, xRange, yTicks };

    if (chart.title) element(parent, "div", "title", chart.title);
    drawLegend(parent, marks);
    const size = { width: outerWidth, height: height + (chart.x_label ? 46 : 28), "font-size": FONT_PX };
    const svg = shape(parent, "svg", { ...size, role: "img", "aria-label": chart.title });
    const plot = shape(svg, "g", { transform: `translate(${left} 7)` });
    drawAxes(plot, chart, view);
    const bleed = range ? 0 : 5; // room for a dot on the edge
    const frame = { x: -bleed, y: -5, width: width + 2 * bleed, height: height + 10 };
    const clipped = shape(plot, "svg", { ...frame, viewBox: Object.values(frame).join(" ") });
    for (const mark of marks) {
      const paint = { fill: mark.colour, stroke: mark.colour, opacity: mark.opacity, "data-key": mark.key };
      PAINTERS[mark.type](shape(clipped, "g", paint), mark, view);
    }
    return { svg, clipped, view };
  }

  function zoomOnDrag({ svg, clipped, view }, zoom) {
    const pixel = (event) => event.clientX - svg.getBoundingClientRect().left - view.left;
    const value = (across) => view.xRange[0] + across / view.width * (view.xRange[1] - view.xRange[0]);
    svg.classList.add("zoomable");
    svg.onpointerdown = (down) => {
      const band = shape(clipped, "rect", { height: view.height, class: "selection" });
      const ends = (event) => [pixel(down), pixel(event)].sort((a, b) => a - b);
      svg.setPointerCapture(down.pointerId);
      svg.onpointermove = (move) => {
        const [from, to] = ends(move);
        band.setAttribute("x", from);
        band.setAttribute("width", to - from);
      };
      svg.onpointerup = svg.onpointercancel = (up) => {
        const [from, to] = ends(up);
        band.remove();
        svg.onpointermove = svg.onpointerup = svg.onpointercancel = null;
        if (up.type === "pointerup" && to - from > 6) zoom([value(from), value(to)]);
      };
    };
  }

  // Draws `charts` one above the other, and again whenever the container's width changes.
  // With `onZoom` they share the x range that `update({range})` sets; `update({key})` filters marks.
  async function mount(container, packedCharts, state = {}, onZoom = null) {
    const charts = await Promise.all(packedCharts.map(async (chart) => (
      { ...chart, marks: await Promise.all(chart.marks.map(unpack)) })));
    let drawnWidth = 0;
    function update(change) {
      Object.assign(state, change);
      drawnWidth = container.clientWidth;
      if (!drawnWidth) return;
      const panels = document.createDocumentFragment();
      for (const chart of charts) {
        const drawn = drawChart(panels, chart, drawnWidth, state);
        if (onZoom) zoomOnDrag(drawn, onZoom);
      }
      container.replaceChildren(panels);
    }
    update();
    // Drawing changes the height, so it waits a frame rather than resize inside the observer.
    new ResizeObserver(() => requestAnimationFrame(() => {
      if (container.clientWidth && container.clientWidth !== drawnWidth) update();
    })).observe(container);
    return { update };
  }

  // Draws each <div class="chart"> that holds a JSON script of charts; one that is folded away
  // in <details> waits until that is opened.
  function mountAll(root) {
    const draw = (data) => mount(data.parentElement, JSON.parse(data.textContent));
    return Promise.all([...root.querySelectorAll(".chart > script")].map((data) => {
      const fold = data.closest("details:not([open])");
      return fold ? fold.addEventListener("toggle", () => draw(data), { once: true }) : draw(data);
    }));
  }

  return { mount, mountAll, element, clock };
})();
