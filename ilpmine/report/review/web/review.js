/* The review page. Moments, added errors and sessions are records; every change to one is sent whole,
   so that sending it twice does no harm, and can be undone. */
"use strict";

(() => {
  const [MOMENT_COLOUR, MATCH_COLOUR, ADDED_COLOUR] = ["#56b4e9", "#009e73", "#d55e00"];
  const ANSWERS = { error: "error", "no-error": "no error", unsure: "unsure" };
  const player = new Player(), undoable = [];
  let state = null, here = null, edits = 0;

  const outbox = new Outbox(dataOf("scope"), {
    onSaved: () => outbox.changes.length || showEstimates(),
    onChange({ dropped = [], adopted = [] }) {
      if (dropped.length) undoable.length = 0;
      if (state && (dropped.length || adopted.length)) load();
      outbox.showStatus(state ? "" : "Loading");
    },
  });
  const sessionOf = (name) => state.sessions.find((session) => session.name === name);
  const spanOf = ({ start, end }) => [start, end];
  const addedAt = (session, time) => state.added.find((error) => error.session === session && Math.abs(error.start - time) < 1e-3)
    ?? state.added[state.added.push({ session, start: time, answer: "", error_type: "", note: "" }) - 1];

  /** How each kind of record is sent, and found again from what was sent. */
  const KINDS = {
    answer: {
      body: ({ moment, answer, error_type, note }) => ({ moment, answer, error_type, note, is_blind: state.is_blind }),
      find: (body) => state.moments.find(({ moment }) => moment === body.moment),
      title: ({ moment }) => `moment ${moment}`,
    },
    added: {
      body: ({ session, start, answer, error_type, note }) => ({ session, time: start, answer, error_type, note }),
      find: ({ session, time }) => addedAt(session, time),
      title: ({ session, start }) => `the error added at ${Axes.clock(start)} of ${session}`,
    },
    offset: {
      body: ({ name, offset }) => ({ session: name, offset: offset ?? 0 }),
      find: ({ session }) => sessionOf(session),
      title: ({ name }) => `the offset of ${name}`,
    },
  };

  /** Take what the file holds, and then whatever is still on its way there. */
  async function load() {
    const editsBefore = edits, waiting = [...outbox.changes];
    const saved = await ask("state", {}).catch((error) => complain(error.message));
    if (!saved || edits !== editsBefore) return;
    complain("");
    for (const session of saved.sessions) session.offset ??= state && sessionOf(session.name)?.offset;
    const { sessions = saved.sessions } = state ?? {};
    sessions.forEach((session, i) => Object.assign(session, saved.sessions[i]));
    state = { ...saved, sessions, types: state?.types ?? saved.types };
    for (const { action, body } of [...waiting, ...outbox.changes]) Object.assign(KINDS[action].find(body) ?? {}, body);
    here &&= KINDS.answer.find(here) ?? state.moments[0];
    listTypes();
    listAdded();
    if (here) render();
  }

  function send(action, record, fields) {
    const title = KINDS[action].title(Object.assign(record, fields));
    edits++;
    outbox.add({ action, body: KINDS[action].body(record), topic: title, title });
    if (action === "offset") player.seek(player.time);
    if (action === "added" && "answer" in fields) listAdded();
    if (record.error_type && !state.types.includes(record.error_type)) listTypes();
    render();
  }

  function change(action, record, fields) {
    if (Object.entries(fields).every(([name, value]) => record[name] === value)) return;
    const sent = KINDS[action].body(record), before = Object.fromEntries(Object.keys(fields).map((name) => [name, record[name]]));
    undoable.push(() => {
      const now = KINDS[action].find(sent);
      send(action, now, before);
      if (action === "answer") show(now); else listAdded();
    });
    send(action, record, fields);
  }

  function answer(verdict, type = here.error_type) {
    if (player.session?.name !== here.session) return;
    change("answer", here, { answer: verdict, error_type: verdict === "no error" ? "" : type });
    const at = state.moments.indexOf(here), isOpen = (moment) => !moment.answer;
    const next = state.moments.slice(at).find(isOpen) ?? state.moments.find(isOpen);
    if (next) show(next); else byId("summary").open = true;
  }

  /** An error in the moment on show is its answer; anywhere else it is an addition. */
  function addMissed() {
    const { session, time } = player;
    if (session.name === here.session && here.start <= time && time < here.end) return answer("error");
    player.play(false);
    change("added", addedAt(session.name, Number(time.toFixed(3))), { answer: "error" });
  }

  function setOffset(offset) {
    if (Number.isFinite(offset)) change("offset", player.session, { offset: Number(offset.toFixed(3)) });
  }

  async function show(moment) {
    document.activeElement.closest(".words")?.querySelector(":focus").blur(); // which saves what was typed
    here = moment;
    Address.write({ moment: moment.moment });
    const margin = Math.max(moment.end - moment.start, 1), next = state.moments[state.moments.indexOf(moment) + 1];
    await open(moment.session, spanOf(moment), [moment.start - margin, moment.end + margin]);
    if (next) player.traceOf(next.session);
  }

  async function open(name, loop, range) {
    const opening = player.open(sessionOf(name), loop, range);
    render();
    await opening.then(() => complain(""), (error) => complain(error.message));
  }

  function replay() {
    player.play(true);
    show(here);
  }

  function listTypes() {
    const used = [...state.moments, ...state.added].map(({ error_type }) => error_type).filter(Boolean).sort();
    state.types = [...new Set([...state.types, ...used])];
    ReviewLists.types(state.types, (type) => answer("error", type));
  }

  function listAdded() {
    ReviewLists.added(state.added.filter((error) => error.answer), (error, fields) => change("added", error, fields), async ({ session, start }) => {
      await open(session, null, [start - 5, start + 5]);
      player.seek(start - 1);
    });
  }

  async function showEstimates() {
    const { html } = await ask("estimates", {}).catch(() => ({}));
    if (html) byId("estimates").innerHTML = html; // The server has escaped it.
  }

  function render() {
    const { moments } = state, at = moments.indexOf(here), session = player.session ?? sessionOf(here.session);
    const answered = moments.filter((moment) => moment.answer).length, isHere = session.name === here.session;
    byId("moment").textContent = `Moment ${at + 1} of ${moments.length} · ${here.session} · ${here.subtask}`;
    Object.assign(byId("progress"), { max: moments.length, value: answered });
    byId("answered").textContent = `${answered} answered`;
    byId("finished").hidden = answered < moments.length;
    for (const [id, verdict] of Object.entries(ANSWERS)) byId(id).setAttribute("aria-pressed", here.answer === verdict);
    for (const [id, value] of Object.entries({ type: here.error_type, note: here.note, offset: session.offset ?? 0, session: session.name })) {
      if (document.activeElement !== byId(id) || id === "session") byId(id).value = value;
    }
    byId("findings").replaceChildren();
    for (const textContent of here.findings ?? []) append(byId("findings"), "p", { textContent });
    byId("line-up").hidden = !session.video;
    byId("no-offset").hidden = !session.video || session.offset !== null;
    enable({ previous: at > 0, next: at + 1 < moments.length, undo: undoable.length, error: isHere, "no-error": isHere, unsure: isHere });
    const added = state.added.filter((error) => error.answer && error.session === session.name).map(({ start }) => start);
    const own = [{ starts: [here.start], ends: [here.end], colour: MOMENT_COLOUR }, { starts: [], ends: [], ...here.matches, colour: MATCH_COLOUR }];
    const shading = (isHere ? own : []).map((mark) => ({ type: "Spans", opacity: 0.25, ...mark }));
    player.plot.set({ shading: [...shading, { type: "Guide", axis: "x", value: added, colour: ADDED_COLOUR, pattern: "solid", width: 2 }] });
    if (byId("summary").open) ReviewLists.answers(moments, show);
    outbox.showStatus();
  }

  const step = (by) => show(state.moments[clamp(state.moments.indexOf(here) + by, 0, state.moments.length - 1)]);
  const once = (action) => (event) => event?.repeat || action(); // A held key must not answer moment after moment.
  const actions = {
    previous: () => step(-1), next: () => step(1), undo: () => undoable.pop()?.(), missed: once(addMissed), replay,
    ...Object.fromEntries(Object.entries(ANSWERS).map(([id, verdict]) => [id, once(() => answer(verdict))])),
  };
  onClicks(actions);
  onKeys({
    e: actions.error, n: actions["no-error"], u: actions.unsure, m: actions.missed, r: replay, "Ctrl+z": actions.undo,
    t: () => byId("type").focus(), c: () => byId("note").focus(), ArrowLeft: actions.previous, ArrowRight: actions.next,
    ...Object.fromEntries([..."123456789"].map((key) => [key, once(() => state.types[key - 1] && answer("error", state.types[key - 1]))])),
  }, () => here);
  player.plot.useButtons();
  for (const [id, field] of [["type", "error_type"], ["note", "note"]]) {
    byId(id).onchange = () => change("answer", here, { [field]: byId(id).value.replace(/\p{Cc}/gu, " ").trim() });
  }
  addEventListener("keydown", ({ key, target, isComposing }) => {
    if (!isComposing && (key === "Enter" || key === "Escape") && target.matches("input")) target.blur();
  });
  byId("session").onchange = () => open(byId("session").value);
  byId("offset").onchange = () => setOffset(byId("offset").valueAsNumber);
  Object.assign(byId("video-position"), {
    oninput({ target }) { player.play(false); player.video.currentTime = target.valueAsNumber; },
    onchange({ target }) { setOffset(target.valueAsNumber - player.time); },
  });
  for (const button of document.querySelectorAll("[data-shift]")) button.onclick = () => setOffset(player.offset + Number(button.dataset.shift));
  byId("summary").ontoggle = () => { if (here) render(); showEstimates(); };
  addEventListener("layout", () => here && render());
  addEventListener("focus", () => here && load());
  Address.follow(async ({ moment }) => {
    while (!state) await load().then(() => state || new Promise((retry) => { setTimeout(retry, Outbox.RETRY_MS); }));
    showEstimates();
    await show(KINDS.answer.find({ moment: Number(moment) }) ?? state.moments.find(({ answer }) => !answer) ?? state.moments[0]);
  });
})();
