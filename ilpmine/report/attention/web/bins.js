/* The bar and box views of a signal, as painters for `Charts`. */
"use strict";

(() => {
  const BINS = 60;
  const QUARTILE_SAMPLE = 512;

  /** Bins of a round duration on a fixed grid, so that they hold still while the view pans. */
  function binsOf({ series, step: sampleStep, isTime }, [start, end]) {
    const step = Math.max(Axes.roundStep((end - start) / BINS, isTime), sampleStep);
    return Axes.multiples(step, [start - step, end]).map((time) => ({
      start: time, end: time + step, from: series.rowAt(time - step * 1e-6), to: series.rowAt(time + step * (1 - 1e-6)),
    })).filter(({ from, to }) => Number.isFinite(series.extent(from, to)[0]));
  }

  function mean(series, { from, to }) {
    if (!series.sums) {
      const [sums, counts] = [0, 0].map(() => new Float64Array(series.values.length + 1));
      series.values.forEach((value, i) => { sums[i + 1] = sums[i] + (value || 0); counts[i + 1] = counts[i] + (value === value); });
      Object.assign(series, { sums, counts });
    }
    return (series.sums[to] - series.sums[from]) / (series.counts[to] - series.counts[from]);
  }

  /** Exact up to QUARTILE_SAMPLE rows; beyond, from a golden-ratio sample, which no period aliases. */
  function quartiles({ values }, { from, to }) {
    const rows = to - from, sample = new Float64Array(Math.min(rows, QUARTILE_SAMPLE));
    for (let i = 0; i < sample.length; i++) {
      const turn = i * 0.6180339887498949;
      sample[i] = values[from + (rows === sample.length ? i : Math.floor((turn - Math.floor(turn)) * rows))];
    }
    let known = sample.sort().length; // NaN sorts last
    while (Number.isNaN(sample[known - 1])) known--;
    return [0.25, 0.5, 0.75].map((share) => {
      const place = share * (known - 1), below = sample[Math.floor(place)];
      return below + (sample[Math.ceil(place)] - below) * (place % 1);
    });
  }

  const sides = ({ start, end }, x) => [0.15, 0.5, 0.85].map((share) => x(start + share * (end - start)));

  Charts.painters.bar = (layer, mark, { x, y, xRange }) => Charts.fill(layer, binsOf(mark, xRange).map((bin) => {
    const [left, , right] = sides(bin, x);
    return Charts.box(left, right, y(0), y(mean(mark.series, bin)) - y(0));
  }));
  Charts.painters.bar.yValues = (mark, xRange) => [0, ...binsOf(mark, xRange).map((bin) => mean(mark.series, bin))];

  Charts.painters.box = (layer, mark, { x, y, xRange }) => {
    const boxes = binsOf(mark, xRange).map((bin) => {
      const [left, middle, right] = sides(bin, x), [low, high] = mark.series.extent(bin.from, bin.to).map(y);
      const [q1, median, q3] = quartiles(mark.series, bin).map((value) => y(value) || low);
      return `M${middle} ${high}V${q3}M${middle} ${low}V${q1}${Charts.box(left, right, q3, q1 - q3)}${Charts.box(left, right, median, 0.6)}`;
    });
    Object.assign(Charts.stroke(layer, boxes.join(""), 1).style, { fill: mark.colour, fillOpacity: 0.25 });
  };
})();
