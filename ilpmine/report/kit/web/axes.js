/* Round steps along an axis, and numbers and times as text. */
"use strict";

const Axes = (() => {
  const DAY = 86400;
  const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, DAY];

  /** The smallest round step of at least `least`. */
  function roundStep(least, isTime) {
    if (isTime && least > 1) return TIME_STEPS.find((step) => step >= least) ?? DAY * roundStep(least / DAY);
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
  }

  function multiples(step, [low, high]) {
    const first = Math.ceil(low / step - 1e-9);
    return Array.from({ length: clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 2000) }, (_, i) => (first + i) * step);
  }

  const decimalsOf = (step) => clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 20);

  function number(value, step) {
    if (step < 1e6 && step >= 1e-5) return value.toFixed(decimalsOf(step));
    const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)), 0, 15);
    return value ? value.toExponential(digits).replace("e+", "e") : "0";
  }

  function clock(seconds, decimals = 2) {
    const whole = Number(Math.abs(seconds).toFixed(decimals));
    const rest = (whole % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
    const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
    return `${seconds < 0 && whole ? "-" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
  }

  // Date-times are shown as the file has them, never moved into the browser's time zone.
  const stamp = (time) => new Date(Math.round(time * 1000)).toISOString().replace("T", " ");

  const offsetAt = ({ x_zone: zone }, time) => (zone ? zone.offsets[zone.changes.findLastIndex((change) => change <= time) + 1] : 0);

  /** The wearer's own clock at a moment, and the moment at a reading of that clock. */
  const local = (chart, time) => time + offsetAt(chart, time);
  const moment = (chart, reading) => reading - offsetAt(chart, reading - offsetAt(chart, reading - (chart.x_zone?.offsets[0] ?? 0)));

  /** As in +09:00, if the file or the user gave a zone. */
  function offsetText(chart, time) {
    if (!chart.x_zone || chart.x_zone.origin === "inferred") return "";
    const offset = offsetAt(chart, time);
    return `${offset < 0 ? "-" : "+"}${stamp(Math.abs(offset)).slice(11, 16)}`;
  }

  /** The moments in a range at which the local time is round. */
  function ticks(chart, step, [low, high]) {
    const offsets = [...new Set(chart.x_zone?.offsets ?? [0])];
    const under = (offset) => multiples(step, [low + offset, high + offset]).map((reading) => reading - offset).filter((time) => offsetAt(chart, time) === offset);
    return offsets.flatMap(under).sort((a, b) => a - b);
  }

  /** A time in full, on the x axis of a chart whose samples are `step` apart. */
  function timeText(chart, time, step) {
    if (chart.x_is_date) return stamp(local(chart, time)).slice(0, step < 1 ? 23 : 19) + offsetText(chart, time);
    return chart.x_is_clock ? clock(time) : number(time, step / 100).replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");
  }

  function tickText(chart, value, step, index) {
    if (!chart.x_is_date) return chart.x_is_clock ? clock(value, decimalsOf(step)) : number(value, step);
    const reading = local(chart, value), zone = index || !offsetText(chart, value) ? "" : ` UTC${offsetText(chart, value)}`;
    if (reading % DAY === 0) return stamp(reading).slice(0, 10) + zone;
    return stamp(reading).slice(index ? 11 : 5, step < 1 ? 23 : step < 60 ? 19 : 16) + zone;
  }

  return { DAY, roundStep, multiples, number, clock, stamp, local, moment, ticks, timeText, tickText };
})();
