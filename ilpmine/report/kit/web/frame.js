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

// Inside a notebook's frame "#section" would resolve against the notebook's own address.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const target = link && byId(link.getAttribute("href").slice(1));
  if (!target) return;
  event.preventDefault();
  target.scrollIntoView();
});
