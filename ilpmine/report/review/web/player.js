/* Plays a session: its video, or else its hands' paths, in step with a cursor on its trace.
   Times are the trace's; the video is `session.offset` ahead. */
"use strict";

class Player {
  static FRAME_S = 1 / 30;
  static TRAIL_S = 0.6;
  static PATH_PX = 250;
  static TRACES_KEPT = 12;

  constructor() {
    Object.assign(this, { video: byId("video"), traces: new Map(), time: 0, isPlaying: true, loop: null, paths: [], ticked: 0 });
    this.plot = new Plot(byId("trace"), { isZoomable: true, hasOverview: true, dragZooms: false });
    this.cursor = append(this.plot.overlay, "div", { className: "cursor" });
    this.plot.panels.addEventListener("pointerdown", (down) => down.button || down.shiftKey || this.plot.select(down, (range) => {
      if (range) return this.plot.setRange(...range);
      this.play(false);
      this.seek(this.plot.timeAt(down));
    }));
    this.video.onloadedmetadata = () => {
      Object.assign(this, { isLoaded: true, isUnplayable: !this.video.videoWidth });
      this.seek(this.time);
    };
    this.video.onerror = () => { this.isUnplayable = true; };
    onClicks({ play: () => this.play(!this.isPlaying), back: () => this.step(-1), forward: () => this.step(1) });
    onKeys({ " ": () => this.play(!this.isPlaying), ",": () => this.step(-1), ".": () => this.step(1) });
    requestAnimationFrame((now) => this.#tick(now));
  }

  get offset() { return this.session.offset ?? 0; }

  /** A session's charts and hands, which are asked for once while it is among the last few. */
  traceOf(session) {
    const load = async () => {
      const { charts, hands } = await ask("trace", { session });
      return { charts: await Plot.unpack(charts), hands: await Plot.unpack(hands) };
    };
    const trace = this.traces.get(session) ?? load();
    this.traces.delete(session);
    this.traces.set(session, trace);
    if (this.traces.size > Player.TRACES_KEPT) this.traces.delete(this.traces.keys().next().value);
    trace.catch(() => this.traces.delete(session));
    return trace;
  }

  /** Show a session, looping over an interval if there is one, with `range` of its trace in view. */
  async open(session, loop, range) {
    if (session !== this.session || this.video.error) {
      Object.assign(this, { session, isLoaded: false, isUnplayable: false });
      if (session.video) this.video.src = `/files/${session.video.number}?token=${TOKEN}`; else this.video.removeAttribute("src");
      this.video.load();
    }
    const opened = this.opened = {};
    Object.assign(this, { loop, trace: null, outline: null });
    this.seek(loop?.[0] ?? 0);
    const trace = await this.traceOf(session.name);
    if (opened !== this.opened) return;
    this.trace = trace;
    this.plot.show(trace.charts, range);
    if (!loop) this.seek(this.plot.whole[0]);
  }

  /** Go to a time. Outside the loop, playing runs on freely. */
  seek(time) {
    this.time = time;
    if (this.loop && !(this.loop[0] - Player.FRAME_S / 2 <= time && time <= this.loop[1])) this.loop = null;
    this.video.currentTime = clamp(time + this.offset, 0, this.video.duration || Infinity);
  }

  play(isPlaying) {
    this.isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    this.video.pause();
  }

  step(frames) {
    this.play(false);
    this.seek(this.time + frames * Player.FRAME_S);
  }

  /** Why the video cannot show this time, if it cannot. */
  #obstacle() {
    const { video } = this.session, time = this.time + this.offset;
    if (!video) return `No video of ${this.session.name} was given. Name the videos with --video "videos/{session}.mp4".`;
    if (this.video.error?.code === MediaError.MEDIA_ERR_NETWORK) return `${video.name} stopped arriving. Start ilpmine again, and press R.`;
    if (this.isUnplayable) return `This browser cannot play ${video.name}. Convert it to MP4 (H.264) or WebM.`;
    if (!this.isLoaded || (time > -Player.FRAME_S && time <= this.video.duration)) return "";
    return `This time is ${time < 0 ? "before the start" : "after the end"} of ${video.name}. If it should not be, line up the video.`;
  }

  #tick(now) {
    const elapsed = Math.min(now - this.ticked, 200) / 1000;
    this.ticked = now;
    requestAnimationFrame((next) => this.#tick(next));
    if (!this.session) return;
    const obstacle = this.#obstacle();
    if (this.isPlaying) this.#advance(elapsed, obstacle);
    if (obstacle !== this.obstacle) {
      this.obstacle = obstacle;
      byId("no-video").textContent = `${obstacle} The hand’s path is replayed instead.`;
      byId("no-video").hidden = byId("path").hidden = !obstacle;
      this.video.hidden = Boolean(obstacle);
    }
    const shown = [this.time, this.offset, this.trace, this.plot.range, obstacle];
    if (shown.some((each, i) => each !== this.shown?.[i])) this.#draw();
    this.shown = shown;
  }

  /** The video is the clock wherever there is one. */
  #advance(elapsed, obstacle) {
    const { video } = this, rate = Number(byId("rate").value), isOnVideo = !obstacle && !video.ended;
    if (!isOnVideo) {
      video.pause();
      this.time += elapsed * rate;
    } else if (this.isLoaded && video.readyState >= video.HAVE_CURRENT_DATA && !video.seeking) {
      Object.assign(video, { playbackRate: rate, muted: !byId("sound").checked });
      if (video.paused) video.play().catch(() => {}); // A pause or another video came first.
      this.time = video.currentTime - this.offset;
    }
    if (this.loop && this.time >= this.loop[1]) this.seek(this.loop[0]);
    else if (!this.loop && this.trace && this.time >= this.plot.whole[1]) this.play(false);
  }

  #draw() {
    const { plot, time } = this;
    byId("clock").textContent = `Trace ${Axes.clock(time)}${this.obstacle ? "" : ` · video ${Axes.clock(time + this.offset)}`}`;
    if (document.activeElement !== byId("video-position")) Object.assign(byId("video-position"), { max: this.video.duration || 0, value: time + this.offset });
    if (!this.trace) return;
    if (this.isPlaying && !this.loop && time > plot.range[1]) plot.setRange(time, time + plot.span);
    plot.place(this.cursor, [time, time]);
    if (this.obstacle) this.#drawPaths();
  }

  /** Each hand over the loop or the stretch in view, from two sides if it has three axes. */
  #drawPaths() {
    const { hands } = this.trace, sides = hands[0]?.marks.length > 2 ? [[0, 1], [0, 2]] : [[0, 1]];
    while (hands.length && this.paths.length < sides.length) this.paths.push(new Plot(append(byId("path"), "div", { className: "chart" })));
    const line = (hand, side, range, paint) => {
      const [from, to] = range.map((time) => hand.marks[0].series.rowAt(time)), stride = Math.ceil((to - from) / 1500);
      const [x, y] = side.map((axis) => [...hand.marks[axis].series.values.subarray(from, to).filter((_, i) => i % stride === 0)]);
      return { type: "Line", x, y, colour: hand.marks[0].colour, ...paint };
    };
    this.paths.forEach((plot, i) => {
      const whole = hands.map((hand) => line(hand, sides[i], this.loop ?? this.plot.range, { width: 1.2, opacity: 0.35 }));
      const trails = hands.map((hand) => line(hand, sides[i], [this.time - Player.TRAIL_S, this.time + 1e-3], { width: 3, label: hand.title }));
      const dots = trails.filter(({ x }) => Number.isFinite(x.at(-1))).map(({ x, y, colour }) => ({ type: "Dots", x: x.slice(-1), y: y.slice(-1), colour }));
      const [x_label, y_label] = sides[i].map((axis) => "xyz"[axis]);
      plot.show([{ marks: [...whole, ...trails, ...dots], x_label, y_label, height_px: Player.PATH_PX, ...Player.#trueShape(whole, plot.container.clientWidth - 70) }]);
    });
  }

  /** Ranges that hold some lines at one scale across and up. */
  static #trueShape(lines, widthPx) {
    const [across, up] = ["x", "y"].map((axis) => lines.flatMap((line) => line[axis]).filter(Number.isFinite))
      .map((values) => (values.length ? [Math.min(...values), Math.max(...values)] : [0, 1]));
    const perPixel = 1.15 * Math.max((across[1] - across[0]) / widthPx, (up[1] - up[0]) / Player.PATH_PX) || 1;
    const around = ([low, high], pixels) => [-1, 1].map((side) => (low + high + side * pixels * perPixel) / 2);
    return { x_range: around(across, widthPx), y_range: around(up, Player.PATH_PX) };
  }
}
