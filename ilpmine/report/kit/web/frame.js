/* What every page's scripts share. All text goes in as text, never as markup. */
"use strict";

const byId = (id) => document.getElementById(id);
const dataOf = (id) => JSON.parse(byId(id).textContent);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const append = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

/** Call each action when the control of its id is clicked. */
function onClicks(actions) {
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", () => action());
}

/** Call `move` until the pointer is released, then `finish` with whether it was not cancelled. */
function followDrag(target, event, move, finish = () => {}) {
  const dragging = new AbortController();
  const end = (last) => { dragging.abort(); finish(last.type === "pointerup"); };
  target.setPointerCapture(event.pointerId);
  for (const [type, listener] of [["pointermove", move], ["pointerup", end], ["pointercancel", end]]) {
    target.addEventListener(type, listener, { signal: dragging.signal });
  }
}

/** Switch controls on or off by id. A disabled control would keep the focus and swallow every key. */
function enable(states) {
  for (const [id, isEnabled] of Object.entries(states)) {
    if (!isEnabled) byId(id).blur();
    byId(id).disabled = !isEnabled;
  }
}

/** Set a box, or a menu if it has such an option. */
function choose(control, value) {
  if (control.options ? [...control.options].some((option) => option.value === value) : value) control.value = value;
}

/** Shortcuts such as "n" or "Ctrl+z", wherever the focus is, unless it needs that key itself. */
function onKeys(actions, isListening = () => true) {
  addEventListener("keydown", (event) => {
    const { target, key } = event, owners = ["textarea", "input:not([type=checkbox], [type=range])"];
    if (key.startsWith("Arrow")) owners.push("select", "[type=range]", ".scroll");
    if (key === " " || key === "Enter") owners.push(":is(button, a, summary, select, input):not(.clicked)");
    const action = actions[`${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${key.length === 1 ? key.toLowerCase() : key}`];
    if (!action || event.altKey || event.defaultPrevented || target.matches?.(owners.join()) || !isListening()) return;
    event.preventDefault();
    action(event);
  });
}

// A button that the mouse pressed keeps the focus, but Space and Enter are not meant for it.
addEventListener("pointerdown", ({ target }) => target.closest?.("button, [type=checkbox], [type=range]")?.classList.add("clicked"));
addEventListener("focusout", ({ target }) => target.classList?.remove("clicked"));

/** For paper: lay the page out at its width, open what is folded away, and tell pages by "layout". */
function setPrinting(isPrinting) {
  document.documentElement.classList.toggle("printing", isPrinting);
  for (const fold of document.querySelectorAll(isPrinting ? "details:not([open])" : "details.unfolded")) {
    fold.open = fold.classList.toggle("unfolded", isPrinting);
  }
  dispatchEvent(new CustomEvent("layout", { detail: { isPrinting } }));
  for (const table of document.querySelectorAll(".scroll > table")) {
    table.style.zoom = "";
    if (isPrinting) table.style.zoom = Math.min(1, table.parentElement.clientWidth / table.offsetWidth) || "";
  }
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
