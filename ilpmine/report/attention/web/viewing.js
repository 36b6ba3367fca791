/* One viewer's frames over one signal in one view. A frame is an object {times: [start, end]}, which
   stays itself while it moves. The file knows it as the nth row with those times. */
"use strict";

class Viewing {
  constructor(place, outbox) {
    Object.assign(this, { place, outbox, topic: JSON.stringify(place), frames: [], isDull: false, undoable: [], edits: 0 });
  }

  static same(a, b) { return a.every((time, i) => Math.abs(time - b[i]) <= Math.min((a[1] - a[0]) / 1000, 1e-5) + Math.abs(time) * 1e-15); }

  #twins(times) { return this.frames.filter((frame) => Viewing.same(frame.times, times)); }

  /** Take what the file holds, in its order, and then whatever is still on its way there. */
  adopt({ frames, is_dull }) {
    const rows = [...frames], known = [...this.frames];
    this.isDull = is_dull;
    for (const { action, body } of this.outbox.of(this.topic)) {
      const row = body.old ? rows.indexOf(rows.filter((times) => Viewing.same(times, body.old))[body.nth]) : -1;
      if (action === "change") rows.splice(row < 0 ? rows.length : row, 1, ...(body.new ? [[...body.new]] : []));
      this.isDull = Boolean(body.is_dull);
    }
    this.frames = rows.map((times) => {
      const at = known.findIndex((frame) => Viewing.same(frame.times, times));
      return at < 0 ? { times } : known.splice(at, 1)[0];
    });
    this.isLoaded = true;
  }

  /** Add a frame or move it to `times`; null deletes it. */
  put(frame, times) {
    const [before, wasDull] = [this.frames.includes(frame) ? frame.times : null, this.isDull];
    if (before && times && Viewing.same(before, times)) return;
    this.#put(frame, times);
    this.undoable.push(() => {
      this.#put(frame, before);
      if (wasDull) this.#setDull(true);
      return frame;
    });
  }

  setDull(isDull) {
    this.#setDull(isDull);
    this.undoable.push(() => this.#setDull(!isDull));
  }

  /** Returns the frame that it changed, if any. */
  undo() { return this.undoable.pop()?.(); }

  #put(frame, times) {
    const old = this.frames.includes(frame) ? frame.times : null;
    if (old && times ? Viewing.same(old, times) : old === times) return;
    const body = { old, new: times, nth: old ? this.#twins(old).indexOf(frame) : 0, twins: this.#twins(times ?? old).length };
    if (!old) this.frames.push(frame);
    if (times) frame.times = times; else this.frames.splice(this.frames.indexOf(frame), 1);
    this.isDull = false;
    this.#send("change", body);
  }

  #setDull(isDull) {
    this.isDull = isDull && !this.frames.length;
    this.#send("dull", { is_dull: isDull });
  }

  #send(action, body) {
    this.edits++;
    this.outbox.add({ action, body: { ...this.place, ...body }, topic: this.topic, title: `“${this.place.signal}”` });
  }
}
