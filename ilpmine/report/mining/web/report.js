/* The report's filters, its session view and its list of moments. The view is {rule, session} for the
   filters, {trace, from, to} for the session on show, and {segment, of, match} for what is marked on it:
   the matches of the rule `of`, or else of the passed rules; or just one of them. */
"use strict";

(() => {
  const FIRST_ROWS = 10;
  const MORE_ROWS = 50;
  const MARK_COLOUR = "#009e73";
  const { sessions, moments, passed, totals } = dataOf("explorer");
  const filters = { rule: byId("rule-filter"), session: byId("session-filter") };
  const plot = new Plot(byId("session-charts"), { isZoomable: true }).useButtons();
  let trace = null, showing = null, rowLimit = FIRST_ROWS, isPrinting = false;

  const matchesOf = (moment, rule) => moment.matches.filter(([id]) => (rule ? String(id) === rule : passed.includes(id)));
  const timeText = (moment, [start, end]) => `${[...new Set([start, end])].map((time) => Axes.clock(time)).join("–")}${moment.clock}`;

  /** A moment's matches on the signals that they are about, or else its segment on every signal. */
  function marked(charts, { segment, of, match }) {
    const moment = moments.find((each) => String(each.segment) === segment && each.session === trace.name);
    if (!moment) return charts;
    const every = matchesOf(moment, of), chosen = every[match] ? [every[match]] : every;
    return charts.map((chart) => {
      const own = !chart.signal ? [] : chosen.length ? chosen.filter(([, , , signal]) => signal === chart.signal) : [[null, ...moment.span]];
      if (!own.length) return chart;
      const [starts, ends] = [1, 2].map((at) => own.map((each) => each[at])), paint = { colour: MARK_COLOUR, key: "" };
      const label = chosen.length ? `match of rule ${[...new Set(own.map(([id]) => id))].join(", ")}` : moment.subtask;
      const edges = { type: "Guide", axis: "x", value: [...starts, ...ends], width: 1.5, pattern: "solid", ...paint };
      return { ...chart, isMarked: true, marks: [...chart.marks, { type: "Spans", starts, ends, opacity: 0.25, label, ...paint }, edges] };
    });
  }

  async function showTrace(view) {
    const name = [view.trace, view.session].find((each) => sessions.includes(each)) ?? sessions[0];
    if (trace?.name !== name) trace = { name, charts: Plot.unpack(dataOf(`session-${sessions.indexOf(name)}`).charts) };
    showing = view;
    byId("session-name").textContent = name;
    const charts = await trace.charts;
    if (showing !== view) return;
    plot.key = filters.rule.value;
    plot.show(marked(charts, view), Address.rangeOf(view));
    showing = null;
  }

  /** Zoom to a moment's segment, mark it, and go there. */
  async function visit(moment, of, match = "") {
    const margin = 0.15 * (moment.span[1] - moment.span[0]), range = [moment.span[0] - margin, moment.span[1] + margin];
    const change = { trace: moment.session, segment: String(moment.segment), of, match, ...Address.ofRange(range) };
    Address.goTo(byId("sessions"), change);
    await showTrace(change);
    plot.drawn.children[plot.charts.findIndex(({ isMarked }) => isMarked)]?.scrollIntoView({ block: "nearest" });
  }

  function addMoment(body, moment) {
    const rule = filters.rule.value, matches = matchesOf(moment, rule), row = body.insertRow();
    const cell = (textContent, className = "") => append(row, "td", { className, textContent });
    cell(moment.session);
    cell(moment.subtask);
    const times = cell(""), rules = cell(matches.length ? "" : "whole subtask", matches.length ? "" : "note");
    (matches.length ? matches : [[null, ...moment.span]]).forEach(([id, start, end], i) => {
      const line = append(times, "div"), textContent = timeText(moment, [start, end]);
      if (!sessions.includes(moment.session)) line.append(textContent);
      else append(line, "button", { className: "link", textContent, title: "Show on the session's trace", onclick: () => visit(moment, rule, String(i)) });
      if (id !== null) append(rules, "div", { textContent: id });
    });
    cell(moment.coded, moment.coded === "error" ? "error" : "");
    cell(moment.score ?? "–", "number");
  }

  function listMoments() {
    const [rule, session] = [filters.rule.value, filters.session.value], limit = isPrinting ? Infinity : rowLimit;
    const chosen = moments.filter((moment) => (rule ? matchesOf(moment, rule).length : moment.is_listed) && (!session || moment.session === session));
    if (session) chosen.sort((a, b) => a.span[0] - b.span[0]);
    const body = document.createElement("tbody"), count = (number) => number.toLocaleString("en");
    for (const moment of chosen.slice(0, limit)) addMoment(body, moment);
    byId("moments").tBodies[0].replaceWith(body);
    const rest = !session && totals[rule] > chosen.length ? ` in this file, of ${count(totals[rule])} in all` : "";
    const which = `${rule && ` that rule ${rule} matches`}${session && ` in ${session}`}`;
    byId("moment-count").textContent = `Showing ${count(body.rows.length)} of ${count(chosen.length)} segments${which}${rest}.`;
    byId("more-moments").hidden = chosen.length <= limit;
  }

  function show(view) {
    for (const [name, filter] of Object.entries(filters)) {
      filter.value = "";
      choose(filter, view[name]);
      filter.classList.toggle("chosen", filter.value !== "");
    }
    const rule = filters.rule.value;
    for (const row of document.querySelectorAll("#ranking [data-rule]")) row.classList.toggle("chosen", row.dataset.rule === rule);
    for (const card of document.querySelectorAll("details.rule")) {
      card.hidden = rule !== "" && card.dataset.rule !== rule;
      card.open ||= card.dataset.rule === rule;
    }
    byId("filtered").textContent = `Shown: ${Object.values(filters).map((filter) => filter.selectedOptions[0].text).join(", ")}.`;
    rowLimit = FIRST_ROWS;
    listMoments();
    return showTrace(view);
  }

  /** Hiding cards must not move what the reader is looking at. */
  function filter(change) {
    const held = [...document.querySelectorAll("main > section")].find((section) => section.getBoundingClientRect().bottom > 120);
    const top = held?.getBoundingClientRect().top;
    show(Address.write(change));
    if (held) scrollBy(0, held.getBoundingClientRect().top - top);
  }

  filters.rule.onchange = () => filter({ rule: filters.rule.value });
  filters.session.onchange = () => {
    const session = filters.session.value, other = { trace: session, segment: "", of: "", match: "", ...Address.ofRange(null) };
    filter({ session, ...(session && session !== trace.name ? other : { trace: trace.name }) });
  };
  for (const row of document.querySelectorAll("#ranking [data-rule]")) {
    row.querySelector("a").onclick = (event) => {
      event.preventDefault();
      show(Address.write({ rule: row.dataset.rule }));
      Address.goTo(byId(`rule-${row.dataset.rule}`) ?? byId("check"), null);
    };
  }
  for (const button of document.querySelectorAll("[data-segment]")) {
    const moment = moments.find(({ segment }) => segment === Number(button.dataset.segment));
    button.hidden = !sessions.includes(moment?.session);
    button.onclick = () => visit(moment, button.closest("[data-rule]").dataset.rule);
  }
  byId("more-moments").onclick = () => {
    const first = rowLimit;
    rowLimit += MORE_ROWS;
    listMoments();
    byId("moments").tBodies[0].rows[first].querySelector("button")?.focus({ preventScroll: true });
  };
  plot.addEventListener("range", () => showing || Address.adjust(Address.ofRange(plot.zoomed)));
  addEventListener("layout", ({ detail }) => {
    ({ isPrinting } = detail);
    listMoments();
  });
  Address.follow(show);
})();
