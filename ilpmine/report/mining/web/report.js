"use strict";
// The report's filters, its session view and its list of moments.
(() => {
  const FIRST_ROWS = 10;
  const MORE_ROWS = 50;
  const SHORTEST_VIEW_S = 0.2;
  const byId = (id) => document.getElementById(id);
  const { sessions, moments } = JSON.parse(byId("explorer").textContent);
  const [ruleFilter, sessionFilter] = [byId("rule-filter"), byId("session-filter")];
  let view = null; // the session on show: its name, whole span, range in view and charts
  let rowLimit = FIRST_ROWS;

  async function showSession(name, range) {
    if (view?.name !== name) {
      const { span, charts } = JSON.parse(byId(`session-${sessions.indexOf(name)}`).textContent);
      const holder = Object.assign(document.createElement("div"), { className: "chart" });
      // Holding the height keeps the page from jumping while the next session is unpacked.
      byId("session-charts").style.minHeight = `${byId("session-charts").offsetHeight}px`;
      byId("session-charts").replaceChildren(holder);
      byId("session-name").textContent = name;
      view = { name, span, range: span, charts: Charts.mount(holder, charts, { range: span }, zoom) };
    }
    await zoom(range ?? view.range);
    byId("session-charts").style.minHeight = "";
  }

  async function zoom([from, to]) {
    const [first, last] = view.span;
    const width = Math.min(Math.max(to - from, SHORTEST_VIEW_S), last - first);
    const start = Math.min(Math.max((from + to - width) / 2, first), last - width);
    const range = view.range = [start, start + width];
    (await view.charts).update({ range, key: ruleFilter.value });
  }

  // Moves each end of the view by a share of its width.
  function nudge(left, right) {
    const [from, to] = view.range;
    zoom([from + left * (to - from), to + right * (to - from)]);
  }

  function chosenMatches(moment) {
    return moment.matches.filter(([rule]) => !ruleFilter.value || String(rule) === ruleFilter.value);
  }

  function addMoment(body, moment) {
    const matches = chosenMatches(moment);
    const [start, end] = ruleFilter.value ? matches[0].slice(1) : moment.look;
    const time = `${Charts.clock(start, 2)}–${Charts.clock(end, 2)}`;
    const rules = [...new Set(matches.map(([rule]) => rule))].join(", ") || "none";
    const row = Charts.element(body, "tr", "");
    const cell = (text, className = "") => Charts.element(row, "td", className, text);
    cell(moment.session);
    cell(moment.subtask);
    if (sessions.includes(moment.session)) {
      const button = Charts.element(cell(""), "button", "", time);
      button.title = "Show on the session's trace";
      button.onclick = async () => {
        const margin = 0.15 * (moment.span[1] - moment.span[0]);
        await showSession(moment.session, [moment.span[0] - margin, moment.span[1] + margin]);
        byId("sessions").scrollIntoView();
      };
    } else {
      cell(time);
    }
    cell(rules);
    cell(moment.coded, moment.coded === "error" ? "error" : "");
    cell(moment.score ?? "–", "number");
  }

  function listMoments() {
    const chosen = moments.filter((moment) => (!ruleFilter.value || chosenMatches(moment).length)
      && (!sessionFilter.value || moment.session === sessionFilter.value));
    if (sessionFilter.value) chosen.sort((a, b) => a.span[0] - b.span[0]);
    const body = document.createElement("tbody");
    for (const moment of chosen.slice(0, rowLimit)) addMoment(body, moment);
    byId("moments").tBodies[0].replaceWith(body);
    byId("moment-count").textContent = `Showing ${body.rows.length} of ${chosen.length.toLocaleString("en")}`;
    byId("more-moments").hidden = chosen.length <= rowLimit;
  }

  function applyFilters() {
    for (const filter of [ruleFilter, sessionFilter]) filter.classList.toggle("chosen", filter.value !== "");
    for (const row of document.querySelectorAll("#ranking [data-rule]")) {
      row.classList.toggle("chosen", row.dataset.rule === ruleFilter.value);
    }
    for (const card of document.querySelectorAll("details.rule")) {
      card.hidden = ruleFilter.value !== "" && card.dataset.rule !== ruleFilter.value;
      card.open ||= card.dataset.rule === ruleFilter.value;
    }
    rowLimit = FIRST_ROWS;
    listMoments();
    return showSession(sessionFilter.value || view?.name || sessions[0]);
  }

  ruleFilter.onchange = sessionFilter.onchange = applyFilters;
  for (const row of document.querySelectorAll("#ranking [data-rule]")) {
    row.querySelector("a").onclick = () => {
      ruleFilter.value = row.dataset.rule;
      applyFilters();
    };
  }
  byId("zoom-in").onclick = () => nudge(0.25, -0.25);
  byId("zoom-out").onclick = () => nudge(-0.5, 0.5);
  byId("earlier").onclick = () => nudge(-0.5, -0.5);
  byId("later").onclick = () => nudge(0.5, 0.5);
  byId("zoom-all").onclick = () => zoom(view.span);
  byId("more-moments").onclick = () => {
    rowLimit += MORE_ROWS;
    listMoments();
  };

  Promise.all([applyFilters(), Charts.mountAll(document)]).then(() => document.body.classList.add("ready"));
})();
