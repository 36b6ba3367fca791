"use strict";
// The report's filters, its session view and its list of moments.
(() => {
  const FIRST_ROWS = 10;
  const MORE_ROWS = 50;
  const { sessions, moments } = dataOf("explorer");
  const [ruleFilter, sessionFilter] = [byId("rule-filter"), byId("session-filter")];
  const plot = new Plot(byId("session-charts"), { isZoomable: true }).useButtons();
  let shown = null; // the session on show
  let rowLimit = FIRST_ROWS;

  async function showSession(name, range) {
    plot.set({ key: ruleFilter.value });
    if (shown === name) return range && plot.setRange(...range);
    byId("session-name").textContent = shown = name;
    const charts = await Plot.unpack(dataOf(`session-${sessions.indexOf(name)}`).charts);
    if (shown === name) plot.show(charts, range);
  }

  function chosenMatches(moment) {
    return moment.matches.filter(([rule]) => !ruleFilter.value || String(rule) === ruleFilter.value);
  }

  function addMoment(body, moment) {
    const matches = chosenMatches(moment);
    const [start, end] = ruleFilter.value ? matches[0].slice(1) : moment.look;
    const time = `${Axes.clock(start)}–${Axes.clock(end)}`;
    const rules = [...new Set(matches.map(([rule]) => rule))].join(", ") || "none";
    const row = append(body, "tr");
    const cell = (textContent, className = "") => append(row, "td", { className, textContent });
    cell(moment.session);
    cell(moment.subtask);
    if (sessions.includes(moment.session)) {
      const button = append(cell(""), "button", { textContent: time, title: "Show on the session's trace" });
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
    return showSession(sessionFilter.value || shown || sessions[0]);
  }

  ruleFilter.onchange = sessionFilter.onchange = applyFilters;
  for (const row of document.querySelectorAll("#ranking [data-rule]")) {
    row.querySelector("a").onclick = () => {
      ruleFilter.value = row.dataset.rule;
      applyFilters();
    };
  }
  byId("more-moments").onclick = () => {
    rowLimit += MORE_ROWS;
    listMoments();
  };

  Promise.all([applyFilters(), Plot.mounted]).then(() => document.body.classList.add("ready"));
})();
