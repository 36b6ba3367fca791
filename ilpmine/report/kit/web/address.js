/* The view in the address, so that reloading keeps it, a link shares it and Back returns to the last. */
"use strict";

const Address = (() => {
  const SETTLE_MS = 150, SAME_GESTURE_MS = 800;
  let view = read(), isFollowed = false, isRestoring = false, adjusted = -Infinity, timer = 0;

  function read() {
    const text = location.hash.slice(1);
    return text.includes("=") ? Object.fromEntries(new URLSearchParams(text)) : { at: text };
  }

  function commit(isNewStep) {
    const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value || value === 0))}`;
    const method = isNewStep && hash !== (location.hash || "#") ? "pushState" : "replaceState";
    clearTimeout(timer);
    timer = 0;
    try {
      history[method]({ scrollY }, "", hash);
    } catch {
      // A notebook's frame has no address of its own.
    }
  }

  /** Record a step that Back undoes, and return the whole view. */
  function write(change) {
    commit(false);
    Object.assign(view, change);
    commit(!isRestoring);
    adjusted = -Infinity;
    return { ...view };
  }

  /** Record part of a gesture, such as a zoom: one step for all of it. */
  function adjust(change) {
    if (Object.entries(change).every(([name, value]) => String(value) === String(view[name] ?? ""))) return;
    if (performance.now() - adjusted > SAME_GESTURE_MS) write(change); else Object.assign(view, change);
    adjusted = performance.now();
    timer ||= setTimeout(commit, SETTLE_MS);
  }

  /** Call `show` with the view now, and after Back or Forward. The page is ready once it has run. */
  async function follow(show) {
    async function restore() {
      const top = history.state?.scrollY;
      [view, isRestoring, adjusted] = [read(), true, -Infinity];
      await Promise.all([show({ ...view }), Plot.mounted]);
      isRestoring = false;
      if (top === undefined) byId(view.at)?.scrollIntoView(); else scrollTo(0, top);
    }
    isFollowed = true;
    addEventListener("popstate", restore);
    await restore();
    addEventListener("scroll", () => { timer ||= setTimeout(commit, 3 * SETTLE_MS); });
    document.body.classList.add("ready");
  }

  /** Go to a part of the page, taking the focus along. With a `change` of null it is no new step. */
  function goTo(target, change = {}) {
    if (change) write({ ...change, at: target.id }); else view.at = target.id;
    if (target.tabIndex < 0) target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView();
    commit(false);
  }

  // Inside a notebook's frame "#section" would resolve against the notebook's own address.
  document.addEventListener("click", (event) => {
    const target = byId(event.target.closest('a[href^="#"]')?.getAttribute("href").slice(1));
    if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    goTo(target);
  });

  const ofRange = (range) => ({ from: range ? Number(range[0].toPrecision(14)) : "", to: range ? Number(range[1].toPrecision(14)) : "" });
  const rangeOf = ({ from, to }) => (Number(from) < Number(to) && Number.isFinite(to - from) ? [Number(from), Number(to)] : null);

  return { write, adjust, follow, goTo, ofRange, rangeOf, isFollowed: () => isFollowed };
})();
