/* Talking to kit/server.py, and keeping each change until the server has saved it. */
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");

/** The server's answer. The error of a request that got none has `isLost`. */
async function ask(action, body) {
  const answer = await fetch(`/${action}`, {
    method: "POST", body: JSON.stringify(body), referrerPolicy: "same-origin",
    headers: { "Content-Type": "application/json", "X-Ilpmine-Token": TOKEN },
  }).then((response) => response.json()).catch(() => {
    throw Object.assign(new Error("ilpmine does not answer. Start it again, and this page will carry on."), { isLost: true });
  });
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function complain(text) {
  Object.assign(byId("problem"), { textContent: text, hidden: !text });
}

/** Sends changes, {action, body, topic, title}, in order within a topic; a refusal holds up only its
    own topic. The browser stores them meanwhile, and any page of `scope` takes over a closed tab's.
    It runs the `saving` macro of parts.html. */
class Outbox {
  static RETRY_MS = 2000;

  constructor(scope, { onSaved, onChange }) {
    Object.assign(this, { onSaved, onChange, changes: [], faults: new Map(), key: `${scope} ${crypto.randomUUID()}` });
    navigator.locks.request(this.key, () => new Promise(() => {})); // held for as long as the tab lives
    const awaited = new Set(), awaitClosing = (key) => {
      if (key?.startsWith(scope) && !awaited.has(key)) navigator.locks.request(key, () => this.#takeOver(key));
      awaited.add(key);
    };
    Object.keys(localStorage).forEach(awaitClosing);
    addEventListener("storage", ({ key }) => awaitClosing(key));
    onClicks({ retry: () => this.send(true), discard: () => this.#discard() });
    addEventListener("beforeunload", (event) => { if (this.changes.length) event.preventDefault(); });
  }

  add(change) {
    this.changes.push({ ...change, id: crypto.randomUUID() });
    this.#changed();
    this.send();
  }

  of(topic) { return this.changes.filter((change) => change.topic === topic); }

  /** `isRepeat` tells the server that it may have saved a change whose answer never came. */
  async send(refusedToo = false) {
    if (this.isSending) return;
    this.isSending = true;
    clearTimeout(this.timer);
    const failed = new Set(refusedToo ? [] : this.faults.keys());
    for (let change; (change = this.changes.find(({ topic }) => !failed.has(topic)));) {
      const isRepeat = Boolean(change.isRepeat);
      change.isRepeat = true;
      this.#store();
      const answer = await ask(change.action, { ...change.body, change_id: change.id, is_repeat: isRepeat }).catch((error) => error);
      if (answer instanceof Error) {
        change.isRepeat = isRepeat || answer.isLost;
        failed.add(change.topic);
        if (this.changes.includes(change)) this.faults.set(change.topic, answer);
      } else {
        this.changes = this.changes.filter((each) => each !== change);
        this.faults.delete(change.topic);
        this.onSaved(change, answer);
      }
      this.#changed();
    }
    this.isSending = false;
    if (this.faults.size) this.timer = setTimeout(() => this.send(true), Outbox.RETRY_MS);
  }

  /** Show the state; `waiting` is what to say instead of "Saved". */
  showStatus(waiting = "") {
    const [topic, fault] = [...this.faults][0] ?? [];
    const [textContent, tone] = fault ? ["Not saved", "caution"] : this.changes.length ? ["Saving", ""] : waiting ? [waiting, ""] : ["Saved", "good"];
    Object.assign(byId("status"), { textContent, className: `badge ${tone}` });
    byId("unsaved").hidden = !fault;
    if (!fault) return;
    const { length } = fault.isLost ? this.changes : this.of(topic), where = fault.isLost ? "" : ` to ${this.of(topic)[0].title}`;
    byId("unsaved").firstChild.textContent = `${length} ${length === 1 ? `change${where} is` : `changes${where} are`} not saved yet. ${fault.message}`;
    byId("discard").hidden = Boolean(fault.isLost);
  }

  #discard() {
    const [topic] = this.faults.keys(), dropped = this.of(topic);
    this.changes = this.changes.filter((change) => change.topic !== topic);
    this.faults.delete(topic);
    this.#changed({ dropped });
  }

  #takeOver(key) {
    const adopted = JSON.parse(localStorage.getItem(key)) ?? [];
    this.changes.unshift(...adopted);
    this.#changed({ adopted });
    localStorage.removeItem(key);
    this.send();
  }

  #store() {
    if (this.changes.length) localStorage.setItem(this.key, JSON.stringify(this.changes));
    else localStorage.removeItem(this.key);
  }

  #changed(how = {}) {
    this.#store();
    this.onChange(how);
  }
}
