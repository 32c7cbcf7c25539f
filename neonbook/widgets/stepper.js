// Plays a film that Python drew (pictures/film.py). Nothing here lays out a lane or an arrow.

const PLAY_INTERVAL = 700; // milliseconds
const REST = 120; // so long with no input, and the reader has stopped
const SMALLEST_SCALE = 0.8; // to which a picture shrinks in a short window
const icon = (path) => `<svg viewBox="0 0 12 12" aria-hidden="true"><path d="${path}"/></svg>`;
const PLAY = icon("M2 0l10 6-10 6z");
const PAUSE = icon("M1 0h4v12H1zM7 0h4v12H7z");

const LAYOUT = `
  <div class="bar">
    <button class="back" aria-label="Previous step" title="Previous step (←)">${icon("M8 0l1.5 1.5L5 6l4.5 4.5L8 12 2 6z")}</button>
    <button class="play" aria-label="Play" title="Play (space)">${PLAY}</button>
    <button class="next" aria-label="Next step" title="Next step (→)">${icon("M4 0L2.5 1.5 7 6l-4.5 4.5L4 12l6-6z")}</button>
    <span class="track">
      <input type="range" min="0" aria-label="Step">
      <svg class="ticks" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true"><path/></svg>
    </span>
    <span class="count"></span>
    <label>Read as <select></select></label>
    <button class="save-svg" title="Save this step as SVG">SVG</button>
    <button class="save-png" title="Save this step as PNG">PNG</button>
  </div>
  <div class="code"><span class="file"></span><div class="source" tabindex="-1"></div></div>
  <div class="screen" tabindex="0" role="application" aria-label="Registers and memory. Left and right arrows step; up and down choose a lane."></div>
  <div class="bar inspector">
    <div class="about" aria-live="polite"></div>
    <button class="earlier" title="The previous step that feeds this lane (Shift ←)">‹ earlier</button>
    <button class="later" title="The next step that feeds this lane (Shift →)">later ›</button>
    <button class="clear" title="Stop following (Esc)">clear</button>
  </div>`;

const HINT = [
  "Click a lane to light up everything it came from. Click a source line to go there.",
  "Keys: ← → step · ↑ ↓ choose a lane · space plays.   In memory, a dashed ring is a read and a solid ring a write.",
];

const ONE_STEP_HINT = ["Click a lane to light up everything it came from.", "Keys: ↑ ↓ choose a lane."];

async function unpack(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function laneOf(film, id) {
  const [name, index, dtype, hex, step, copied, parts] = film.lanes[id];
  return { id, place: index ? `${name || "lane"}[${index}]` : name || "a number", dtype, hex, step, copied, parts };
}

// The twin of Flow.ancestors: for each lane that `id` came from, a bit for each byte that counts.
function ancestors(film, id) {
  const wanted = new Map([[id, 255]]);
  for (; id >= 0; id--) {
    let mask = wanted.get(id);
    if (!mask) continue;
    const { copied, parts } = laneOf(film, id);
    for (const [source, first, size] of parts ?? []) {
      const whole = (1 << size) - 1;
      const bits = copied ? mask & whole : whole;
      if (bits) wanted.set(source, (wanted.get(source) ?? 0) | (bits << first));
      mask >>= size;
    }
  }
  return wanted;
}

// The twin of pictures/readings.py.
function reading({ hex, dtype }, way) {
  const bytes = hex.match(/../g).reverse();
  const [digits, width] = [bytes.join(""), 8 * bytes.length];
  if (way === "own type" || (way === "float" && width === 8)) {
    way = { f: "float", i: "signed" }[dtype[0]] ?? "unsigned";
  }
  const bits = BigInt(`0x${digits}`);
  const signed = BigInt.asIntN(width, bits);
  if (way === "float") return short(floatOf(bits, width));
  if (way === "Q31") return short(Number(signed) / 2 ** (width - 1));
  return way === "hex" ? digits : String(way === "signed" ? signed : bits);
}

function floatOf(bits, width) {
  const places = { 16: 10, 32: 23, 64: 52 }[width];
  const top = 2 ** (width - 1 - places) - 1;
  const exponent = Number(bits >> BigInt(places)) & top;
  const fraction = Number(BigInt.asUintN(places, bits)) / 2 ** places;
  const sign = bits >> BigInt(width - 1) ? -1 : 1;
  if (exponent === top) return fraction ? NaN : sign * Infinity;
  return sign * ((exponent > 0) + fraction) * 2 ** (Math.max(exponent, 1) - (top >> 1));
}

function short(value) {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  const [digits, exponent] = value.toExponential(4).split("e");
  return exponent >= -4 && exponent < 5 ? String(Number(`${digits}e${exponent}`)) : `${Number(digits)}e${exponent}`;
}

// Names the lanes, with each run along a last axis as one: x[0,0,0…7].
function listed(film, ids) {
  const runs = [];
  for (const id of ids) {
    const [name, index] = film.lanes[id];
    const [row, column] = index ? [`${name || "lane"}[${index.slice(0, -1).map((i) => `${i},`).join("")}`, index.at(-1)] : [];
    const run = runs.at(-1);
    if (row && run?.row === row && run.last === column - 1) run.last = column;
    else runs.push({ row, first: column, last: column, place: laneOf(film, id).place });
  }
  // Parameters come from all over a flat buffer, so the rows of a matrix or an image go first.
  const axes = ({ place }) => Math.min(place.split(",").length, 2) + place.includes("[");
  runs.sort((a, b) => axes(b) - axes(a));
  return [...new Set(runs.map(({ row, first, last, place }) => (last > first ? `${row}${first}…${last}]` : place)))];
}

function joined(film, id) {
  const piece = film.pieces[id];
  if (typeof piece === "string") return piece;
  return piece.map(([x, y, part]) => `<g transform="translate(${x} ${y})">${joined(film, part)}</g>`).join("");
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

class Stepper {
  // `state` is {step, chosen, read_as}; `onChange` hears of each change that the reader makes.
  constructor(parent, onChange = () => {}) {
    this.onChange = onChange;
    this.root = Object.assign(element("div"), { className: "nb-stepper", innerHTML: LAYOUT, hidden: true });
    this.root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes the arrow keys
    parent.replaceChildren(this.root);

    const clicks = {
      back: () => this.go(this.state.step - 1),
      next: () => this.go(this.state.step + 1),
      play: () => this.play(!this.timer),
      earlier: () => this.go(this.feeding(-1)),
      later: () => this.go(this.feeding(1)),
      clear: () => (this.change({ chosen: null }), this.find(".screen").focus({ preventScroll: true })),
      "save-svg": () => this.save("svg"),
      "save-png": () => this.save("png"),
      source: (event) => this.goToLine(Number(event.target.closest("[data-line]")?.dataset.line)),
      screen: (event) => this.choose(event.target.closest("g[data-lane]")),
    };
    for (const [name, action] of Object.entries(clicks)) this.find(`.${name}`).onclick = action;
    this.find("input").oninput = (event) => this.go(event.target.valueAsNumber);
    this.find("select").onchange = (event) => this.change({ read_as: event.target.value });
    this.find(".screen").onpointerover = (event) => this.hover(event.target.closest("g[data-lane]"));
    this.root.onkeydown = (event) => this.press(event);
    // A hidden element cannot scroll, and a notebook may attach its outputs late.
    this.resizes = new ResizeObserver(() => this.film && this.scrollToLine());
    this.resizes.observe(this.find(".source"));
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  load(film, state) {
    Object.assign(this, { film, file: null, followed: undefined });
    this.root.hidden = false;
    this.find("select").replaceChildren(...film.readings.map((way) => new Option(way)));
    const longest = Math.max(1, ...film.files.map(([, lines]) => lines.length));
    this.find(".source").style.maxHeight = `${18 * longest}px`;
    this.find("input").max = film.steps.length - 1;
    const layers = film.tops.slice(0, -1).map((y) => `<g transform="translate(0 ${y})"></g>`);
    this.find(".screen").innerHTML = film.screen.join(`<g class="nb-lanes">${layers.join("")}</g>`);
    const picture = this.find(".screen > svg");
    picture.style.minHeight = `${SMALLEST_SCALE * picture.viewBox.baseVal.height}px`;
    for (const bar of this.root.querySelectorAll(".bar, .code")) bar.hidden = !film.steps.length;
    this.root.classList.toggle("single", film.steps.length === 1);
    if (!film.steps.length) this.find(".screen").replaceChildren(element("p", `${film.title} called no intrinsics.`));
    this.show(state);
  }

  show(state) {
    const { film } = this;
    const last = film.steps.length - 1;
    const step = Math.max(0, Math.min(state.step, last));
    this.state = { ...state, step, chosen: film.lanes[state.chosen] ? state.chosen : null };
    if (last < 0) return;
    if (this.followed !== this.state.chosen) this.follow(this.state.chosen);
    this.find("input").value = step;
    this.find("input").ariaValueText = `${step}: ${film.steps[step][2]}`;
    this.find("select").value = state.read_as;
    this.find(".count").textContent = `step ${step} / ${last}`;
    const disabled = { back: !step, next: step === last, earlier: this.feeding(-1) === step, later: this.feeding(1) === step };
    for (const [name, value] of Object.entries(disabled)) this.find(`.${name}`).ariaDisabled = value;
    this.showFrame();
    this.showSource();
  }

  change(changes) {
    this.show({ ...this.state, ...changes });
    this.onChange(this.state);
  }

  go(step) {
    this.change({ step });
  }

  showFrame() {
    const { film, state } = this;
    const lanes = this.find(".nb-lanes");
    const following = state.chosen !== null && state.step <= Math.max(laneOf(film, state.chosen).step, this.chosenAt);
    lanes.classList.toggle("following", following);
    // A step changes a row of memory at most, so only the parts that differ are replaced.
    [...lanes.children].forEach((layer, i) => {
      const id = film.frames[state.step][i];
      const parts = typeof film.pieces[id] === "string" ? [[0, 0, id]] : film.pieces[id];
      while (layer.children.length > parts.length) layer.lastChild.remove();
      parts.forEach(([x, y, part], j) => {
        const group = layer.children[j] ?? layer.appendChild(layer.cloneNode());
        const key = `${x} ${y} ${part} ${state.chosen} ${state.read_as}`;
        if (group.drawnFor === key) return;
        Object.assign(group, { drawnFor: key, innerHTML: joined(film, part) });
        group.setAttribute("transform", `translate(${x} ${y})`);
        for (const mark of group.querySelectorAll("[data-lane]")) this.decorate(mark);
      });
    });
  }

  decorate(mark) {
    const id = Number(mark.dataset.lane);
    if (this.lit.has(id) && this.lit.has(Number(mark.dataset.from ?? id))) mark.classList.add("lit");
    if (id === this.state.chosen && mark.tagName === "g") mark.classList.add("chosen");
    const value = this.state.read_as !== this.film.drawnAs && mark.querySelector(".value");
    if (!value) return;
    const [width, largest] = value.dataset.room.split(" ");
    value.textContent = reading(laneOf(this.film, id), this.state.read_as);
    value.setAttribute("font-size", Math.min(largest, (width - 4) / (0.61 * value.textContent.length)));
  }

  showSource() {
    const { film } = this;
    const [file, line] = film.steps[this.state.step];
    const pane = this.find(".source");
    if (this.file !== file) {
      this.file = file;
      const [name, lines] = film.files[file];
      const linesOf = (steps) => new Set(steps.filter((step) => step[0] === file).map((step) => step[1]));
      const [runs, feeds] = [linesOf(film.steps), linesOf(this.feeders.map((step) => film.steps[step]))];
      const classes = (n) => `${runs.has(n) ? "runs" : ""} ${feeds.has(n) ? "feeds" : ""}`;
      pane.innerHTML = lines.map((html, i) => `<div data-line="${i + 1}" class="${classes(i + 1)}">${html}</div>`).join("");
      this.find(".file").textContent = name;
    }
    pane.querySelector(".current")?.classList.remove("current");
    pane.children[line - 1]?.classList.add("current");
    this.scrollToLine();
  }

  scrollToLine() {
    const [pane, line] = [this.find(".source"), this.find(".current")];
    if (!line) return;
    const above = line.offsetTop - pane.scrollTop;
    if (above < line.offsetHeight || above > pane.clientHeight - 2 * line.offsetHeight) {
      pane.scrollTop = line.offsetTop - line.offsetHeight * Math.floor(pane.clientHeight / line.offsetHeight / 2);
    }
  }

  goToLine(line) {
    const { steps } = this.film;
    const here = ([file, number]) => file === this.file && number === line;
    const next = steps.findIndex((step, i) => i > this.state.step && here(step));
    const step = next >= 0 ? next : steps.findIndex(here);
    if (step >= 0 && getSelection().isCollapsed) this.go(step);
  }

  choose(mark) {
    const id = mark && Number(mark.dataset.lane);
    this.change({ chosen: id === this.state.chosen ? null : id });
  }

  // A small cell has no room for its value.
  hover(mark) {
    const lane = mark && laneOf(this.film, Number(mark.dataset.lane));
    this.find(".screen").title = lane ? `${lane.place} = ${reading(lane, this.state.read_as)}` : "";
  }

  follow(id) {
    const { film } = this;
    Object.assign(this, { followed: id, chosenAt: this.state.step, file: null });
    this.lit = id === null ? new Map() : ancestors(film, id);
    const lanes = [...this.lit.keys()].sort((a, b) => a - b).map((lit) => laneOf(film, lit));
    this.feeders = [...new Set(lanes.map((lane) => lane.step))].filter((step) => step >= 0).sort((a, b) => a - b);
    const ticks = this.feeders.map((step) => `M${step / Math.max(film.steps.length - 1, 1)} 0v1`);
    this.find(".ticks path").setAttribute("d", ticks.join(""));
    for (const button of this.root.querySelectorAll(".inspector button")) button.hidden = id === null;
    const hint = film.steps.length > 1 ? HINT : ONE_STEP_HINT;
    const lines = id === null ? hint.map((line) => [line]) : this.describe(laneOf(film, id), lanes);
    this.find(".about").replaceChildren(...lines.map((line) => element("div", ...line)));
    this.find(".about").title = lines[1].join("");
  }

  describe(lane, lanes) {
    const ways = this.film.readings.slice(1).filter((way) => way !== "float");
    const own = reading(lane, "own type");
    const others = ways.filter((way) => reading(lane, way) !== own);
    const values = others.map((way) => ` · ${way.replace("31", 4 * lane.hex.length - 1)} ${reading(lane, way)}`);
    const origins = listed(this.film, lanes.filter(({ step, parts }) => step < 0 && parts?.length === 0).map(({ id }) => id));
    if (lanes.some(({ parts }) => parts === null)) origins.push("values of unknown origin");
    const some = origins.slice(0, 60).join(", ") + (origins.length > 60 ? ", …" : "");
    const unmade = lane.parts ? "An input: it was there from the start" : "Never written: whatever the memory held";
    const steps = `${this.feeders.length} step${this.feeders.length === 1 ? "" : "s"}`;
    const story = this.feeders.length ? `Made in ${steps} from ${some || "constants"}` : unmade;
    return [[element("b", `${lane.place} = ${own}`), ...values], [story]];
  }

  // The nearest step before (-1) or after (1) this one that feeds the chosen lane, or this one.
  feeding(direction) {
    const { step } = this.state;
    return (direction < 0 ? this.feeders.findLast((s) => s < step) : this.feeders.find((s) => s > step)) ?? step;
  }

  // Results come first, since they have the most to tell.
  chooseNeighbour(direction) {
    const shown = [...this.find(".nb-lanes").children[1].querySelectorAll("g[data-lane]")];
    const ids = [...new Set(shown.map((mark) => Number(mark.dataset.lane)))];
    const at = ids.indexOf(this.state.chosen);
    const firstResult = ids.find((id) => laneOf(this.film, id).step === this.state.step) ?? ids[0];
    if (ids.length) this.change({ chosen: at < 0 ? firstResult : ids.at((at + direction) % ids.length) });
  }

  press(event) {
    if (event.target.tagName === "SELECT" || event.ctrlKey || event.metaKey || event.altKey) return;
    const { step } = this.state;
    const action = {
      ArrowLeft: () => this.go(event.shiftKey ? this.feeding(-1) : step - 1),
      ArrowRight: () => this.go(event.shiftKey ? this.feeding(1) : step + 1),
      ArrowUp: () => this.chooseNeighbour(-1),
      ArrowDown: () => this.chooseNeighbour(1),
      PageUp: () => this.go(step - 10),
      PageDown: () => this.go(step + 10),
      Home: () => this.go(0),
      End: () => this.go(Infinity),
      Escape: this.state.chosen !== null ? () => this.change({ chosen: null }) : () => this.leave(),
      " ": event.target.tagName === "BUTTON" ? null : () => this.play(!this.timer),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  // In JupyterLab the keys go back to the cell.
  leave() {
    document.activeElement.blur();
    this.root.closest(".jp-Cell")?.focus({ preventScroll: true });
  }

  play(on) {
    const atEnd = () => this.state.step >= this.film.steps.length - 1;
    clearInterval(this.timer);
    this.timer = on && setInterval(() => (atEnd() ? this.play(false) : this.go(this.state.step + 1)), PLAY_INTERVAL);
    Object.assign(this.find(".play"), { innerHTML: on ? PAUSE : PLAY, ariaLabel: on ? "Pause" : "Play" });
    if (on) this.go(atEnd() ? 0 : this.state.step + 1);
  }

  async save(format) {
    const { film, state } = this;
    const excerpt = `<g transform="translate(0 ${film.tops.at(-1)})">${joined(film, film.frames[state.step].at(-1))}</g>`;
    const frame = new XMLSerializer().serializeToString(this.find(".nb-lanes"));
    const svg = new Blob([film.slide.join(excerpt + frame)], { type: "image/svg+xml" });
    const name = `${film.title.replace(/\W+/g, "_")}_step_${state.step}.${format}`;
    if (format === "svg") return download(svg, name);
    const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
    await image.decode();
    const canvas = new OffscreenCanvas(2 * image.width, 2 * image.height);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    URL.revokeObjectURL(image.src);
    download(await canvas.convertToBlob(), name);
  }

  close() {
    clearInterval(this.timer);
    this.resizes.disconnect();
  }
}

// Starts the steppers of a page that has no kernel.
async function mountPage() {
  for (const holder of document.querySelectorAll("[data-neonbook-film]")) {
    const encoded = holder.dataset.neonbookFilm;
    if (!encoded) continue;
    delete holder.dataset.neonbookFilm;
    const film = await unpack(Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0)));
    new Stepper(holder).load(film, JSON.parse(holder.dataset.state));
  }
}

function render({ model, el }) {
  const names = ["step", "chosen", "read_as"];
  const state = () => Object.fromEntries(names.map((name) => [name, model.get(name)]));
  let pause, rest, sending, loading;
  // The kernel hears of a step only once the reader rests, so stepping never waits for it.
  const stepper = new Stepper(el, (now) => {
    clearTimeout(pause);
    pause = setTimeout(() => {
      sending = true;
      for (const name of names) model.set(name, now[name]);
      model.save_changes();
      sending = false;
    }, REST);
  });
  async function load() {
    clearTimeout(pause);
    const mine = (loading = unpack(model.get("film")));
    const film = await mine;
    if (loading !== mine) return;
    loading = null;
    stepper.load(film, state());
    catchUp();
  }
  function catchUp() {
    clearTimeout(rest);
    if (loading) return;
    stepper.root.classList.toggle("stale", model.get("behind") > 0);
    const dragging = document.querySelector(".noUi-active"); // a slider's handle is held
    if (model.get("behind")) rest = setTimeout(() => model.send("draw"), dragging ? REST : 0);
  }
  model.on("change:film", load);
  model.on("change:behind", () => queueMicrotask(catchUp)); // after any film in the same message
  for (const name of names) model.on(`change:${name}`, () => sending || loading || stepper.show(state()));
  load();
  return () => (clearTimeout(pause), clearTimeout(rest), stepper.close());
}

export default { render };
