/* A long line. Drawing costs pixels, not samples: each pixel column shows the exact minimum and
   maximum under it, looked up in a pyramid, so that no spike is ever dropped. NaN breaks the line. */
"use strict";

const Series = (() => {
  const TALL_PX = 8;

  // Both pass over NaN.
  const lesser = (a, b) => (b < a || a !== a ? b : a);
  const greater = (a, b) => (b > a || a !== a ? b : a);

  function halve(values, pick) {
    const half = new Float64Array(values.length >> 1);
    for (let i = 0; i < half.length; i++) half[i] = pick(values[2 * i], values[2 * i + 1]);
    return half;
  }

  /** The inverse of `packed` in samples.py. */
  async function unpack({ packed, width, first, decimals }) {
    const text = atob(packed), deflated = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
    const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    const values = new Float64Array(bytes.length / width), scale = Number(`1e${Math.abs(decimals)}`);
    for (let row = 0, level = first; row < values.length; row++) {
      let code = 0;
      for (let plane = width - 1; plane >= 0; plane--) code = 256 * code + bytes[row + plane * values.length];
      level += bytes[row] & 1 ? (code - 1) / 2 : -code / 2;
      values[row] = !code ? NaN : decimals < 0 ? level * scale : level / scale;
    }
    return values;
  }

  return class Series {
    /** From the JSON of `Samples` or `Readings`. */
    static async of({ time, rows, values, start, step }) {
      const [y, x] = await Promise.all([unpack(values), (time ?? rows) && unpack(time ?? rows)]);
      return new Series(time ? x : y.map((_, row) => start + step * (x ? x[row] : row)), y);
    }

    constructor(time, values) {
      Object.assign(this, { time, values, lows: [values], highs: [values] });
      while (this.lows.at(-1).length > 1) {
        this.lows.push(halve(this.lows.at(-1), lesser));
        this.highs.push(halve(this.highs.at(-1), greater));
      }
    }

    /** The first row whose time is not before `time`. */
    rowAt(time) {
      let low = 0, high = this.time.length;
      while (low < high) {
        const middle = (low + high) >>> 1;
        if (this.time[middle] < time) low = middle + 1; else high = middle;
      }
      return low;
    }

    /** The rows in a range, with one more on each side. */
    rowsIn([start, end]) { return [Math.max(this.rowAt(start) - 1, 0), Math.min(this.rowAt(end) + 1, this.time.length)]; }

    extent(from, to) {
      let low = NaN, high = NaN;
      for (let level = 0; from < to; level++, from = (from + 1) >> 1, to >>= 1) {
        const lows = this.lows[level], highs = this.highs[level];
        if (from & 1) { low = lesser(low, lows[from]); high = greater(high, highs[from]); }
        if (to & 1) { low = lesser(low, lows[to - 1]); high = greater(high, highs[to - 1]); }
      }
      return [low, high];
    }

    /** The sample nearest to `time`, how far it is, and whether the line is drawn at that time. */
    nearest(time) {
      const after = this.rowAt(time), isDrawn = Number.isFinite(this.values[after - 1] + this.values[after]);
      const near = [after - 2, after - 1, after].filter((row) => Number.isFinite(this.values[row]))
        .map((row) => ({ time: this.time[row], value: this.values[row], distance: Math.abs(this.time[row] - time), isDrawn }));
      return near.sort((a, b) => a.distance - b.distance)[0] ?? { distance: Infinity };
    }

    /** SVG paths of the line in view, of the samples that join no other, and of bands to fill: the
        tall pixel columns of many samples, which cost ten times as much to paint as a stroke. */
    paths({ x, y, xRange, width }) {
      const { time, values } = this, [first, stop] = this.rowsIn(xRange), perPixel = (xRange[1] - xRange[0]) / width;
      const up = (value) => Math.round(10 * y(value)) / 10, bands = [];
      let line = "", alone = "";
      for (let from = first, to; from < stop; from = to) {
        const across = x(time[from]), column = Math.floor(across);
        to = clamp(this.rowAt(xRange[0] + (column + 1) * perPixel), from + 1, stop);
        const [low, high] = this.extent(from, to).map(up), [enters, leaves] = [up(values[from]), up(values[to - 1])];
        if (Number.isNaN(low)) continue;
        const at = to - from > 2 ? column + 0.5 : Math.round(10 * across) / 10, band = bands.at(-1);
        const joins = from > first && Number.isFinite(values[from - 1] + values[from]);
        if (to - from > 2 && low - high > TALL_PX) {
          const before = joins ? up(values[from - 1]) : low, isNext = band?.end === column;
          const [top, bottom] = [`V${Math.min(high, before)}h1`, `V${Math.max(low, before)}h-1`];
          if (isNext) Object.assign(band, { top: band.top + top, bottom: bottom + band.bottom, end: column + 1 });
          else bands.push({ top: `M${column} ${low}${top}`, bottom, end: column + 1 });
          if (joins && !isNext) line += `L${at} ${enters}`;
          if (!Number.isNaN(leaves)) line += `M${at} ${leaves}`;
          continue;
        }
        if (!joins && !Number.isFinite(values[to - 1] + values[to])) alone += `M${at} ${low}h0`;
        line += joins ? `L${at} ${enters}` : `M${at} ${low}`;
        if (low !== high) line += `V${low}V${high}${Number.isNaN(leaves) ? "" : `V${leaves}`}`;
      }
      return [line, alone, bands.map(({ top, bottom }) => `${top}${bottom}z`)];
    }
  };
})();
