// A transcript on the page: its turns, what folds, the room that each part gets, and finding words.
"use strict";

// A result or a system prompt folds past either of these, as in blindmark/tui/turns.py.
const [FOLD_CHARACTERS, FOLD_LINES] = [160, 3];
const MOST_MATCHES = 1000;

const inRow = (selector, root = byId("row")) => [...root.querySelectorAll(selector)];

function folding(title, text, drawn) {
  if (text.length <= FOLD_CHARACTERS && text.split("\n").length <= FOLD_LINES)
    return [title && make("h3", title), drawn];
  const size = `${figure(text.length)} characters`;
  const start = make("span.start", worded(text).slice(0, FOLD_CHARACTERS));
  return [make("details", make("summary", title ? `${title} · ${size}` : size, start), drawn)];
}

// `text` draws what was said. A call's arguments and its result are data, and stay verbatim.
function turnOf({ role, content, calls = [], result_of: answers }, number, text) {
  const place = make("span.place", figure(number));
  if (answers || role === "tool") {
    const title = `← Result ${answers ?? ""}`;
    return make("div.turn.result", place, folding(title, content, verbatim(content)));
  }
  const call = (each) =>
    make(
      "div.call",
      make("h3", `→ Call ${each.number}: `, make("span.text", each.name)),
      verbatim(each.arguments ?? ""),
    );
  const words = (content || !calls.length) && [make("h3", capital(role)), text(content)];
  return make(`div.turn.${role === "user" ? "user" : ""}`, place, words, calls.map(call));
}

// The parts of the row in view that scroll by themselves, and give up room to the response.
class Reading {
  // The parts that the reader has turned to, which then get the room.
  #chosen = [];
  #match = {};
  #fittedAt;

  get transcripts() {
    return inRow(".body:has(.turn)");
  }

  get #topTurns() {
    const inView = (turn) => turn.offsetTop + turn.offsetHeight > turn.parentNode.scrollTop + 2;
    return this.transcripts.map((body) => [...body.children].findIndex(inView));
  }

  set #topTurns(turns) {
    this.transcripts.forEach((body, at) => (body.scrollTop = body.children[turns[at]]?.offsetTop));
  }

  // Where the reader is, in terms that outlast drawing the row again.
  get place() {
    return {
      unfolded: inRow("details").map((each) => each.open),
      chosen: inRow(".body").map((each) => this.#chosen.includes(each)),
      turns: this.#topTurns,
    };
  }

  // After the row is drawn. A conversation opens at the turn that the response answers.
  open({ unfolded = [], chosen = [], turns } = {}) {
    inRow("details").forEach((each, at) => (each.open = unfolded[at]));
    [this.#chosen, this.#match] = [inRow(".body").filter((_, at) => chosen[at]), {}];
    CSS.highlights?.clear();
    this.fit();
    const opening = (body) => (body.closest(".conversation") ? body.children.length - 1 : 0);
    this.#topTurns = turns ?? this.transcripts.map(opening);
  }

  // Unless the reader has scrolled the row, and would lose their place.
  refit() {
    if (byId("row").scrollTop === this.#fittedAt) this.fit();
  }

  fit() {
    const row = byId("row");
    const response = row.querySelector(".response");
    if (!response) return;
    const bodies = inRow(".scrolls");
    const atEnd = (body) => body.scrollTop && body.scrollTop + body.clientHeight + 2 > body.scrollHeight;
    const places = bodies.map((body) => (atEnd(body) ? body.scrollHeight : body.scrollTop));
    const limit = (body, height) => body.style.setProperty("max-height", `${Math.ceil(height)}px`);
    const top = (body) => body.parentNode.offsetTop;
    const line = parseFloat(getComputedStyle(row).lineHeight);
    const [first] = [...this.#chosen].sort((one, other) => top(one) - top(other));
    const context = inRow(":is(.shown, .conversation) > .body");
    for (const body of bodies)
      limit(body, context.includes(body) ? 0 : row.clientHeight * (this.#chosen.includes(body) ? 0.7 : 0.4));
    // What is above the chosen part scrolls out of view, so it takes none of the room.
    const sharing = context.filter((body) => !first || top(body) >= top(first));
    const last = inRow(".response").at(-1);
    const whole = last.offsetTop + last.offsetHeight - response.offsetTop + line;
    const wanted = Math.min(whole, first ? 3.5 * line : row.clientHeight * 0.4);
    let room = row.clientHeight - (response.offsetTop - (first ? top(first) : 0)) - wanted;
    const need = (body) => (first && !this.#chosen.includes(body) ? 2 * line : body.scrollHeight);
    // Two that are abreast share their height. The least needy are served first.
    const bands = [...new Set(sharing.map(top))]
      .map((place) => sharing.filter((body) => top(body) === place))
      .map((band) => [band, Math.max(...band.map(need))])
      .sort((one, other) => one[1] - other[1]);
    for (const body of context) limit(body, 2 * line);
    for (const [at, [band, needed]] of bands.entries()) {
      const height = Math.min(needed, Math.max(2 * line, room / (bands.length - at)));
      for (const body of band) limit(body, height + 1);
      room -= height;
    }
    bodies.forEach((body, at) => (body.scrollTop = places[at]));
    row.scrollTop = first ? top(first) : response.offsetTop + 3.5 * line - row.clientHeight;
    this.#fittedAt = row.scrollTop;
  }

  // With its fellow, if it is one of a pair.
  choose(body) {
    const { parentNode: own } = body;
    const fellow = own.matches(".left") ? own.nextSibling : own.matches(".right") && own.previousSibling;
    const chosen = body.matches(".scrolls") ? [body, fellow && fellow.lastChild].filter(Boolean) : [];
    if (this.#chosen.includes(body)) return;
    this.#chosen = chosen;
    this.fit();
  }

  // Bring the start of the next or the previous turn to the top. Gives whether anything moved.
  step(way, body = this.transcripts.find((each) => this.#chosen.includes(each))) {
    const state = () => this.transcripts.flatMap((each) => [each.scrollTop, each.clientHeight]).join();
    const before = state();
    body ??= this.transcripts[0];
    this.choose(body);
    for (const each of this.#chosen) {
      const tops = [...each.children].map((turn) => turn.offsetTop);
      const beyond = (top) => (top - each.scrollTop) * way > 2;
      each.scrollTop = (way > 0 ? tops.find(beyond) : tops.findLast(beyond)) ?? way * each.scrollHeight;
    }
    body.focus({ preventScroll: true });
    return state() !== before;
  }

  // Unfold all that is folded, or else fold all. Each transcript keeps its top turn.
  fold() {
    const folds = inRow("details");
    const opening = folds.some((each) => !each.open);
    const turns = this.#topTurns;
    for (const each of folds) each.open = opening;
    if (!this.#chosen.length) this.choose(folds.at(-1).closest(".body"));
    this.fit();
    this.#topTurns = turns;
    return opening;
  }

  // Show the next match, round and round. Gives its number from 1, and how many there are.
  find(words, way) {
    const spelt = words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
    const texts = inRow(".body :is(.text, pre, td)");
    const ranges = texts.flatMap((each) => rangesIn(each, new RegExp(spelt, "gi"))).slice(0, MOST_MATCHES);
    const next = words === this.#match.words ? this.#match.at + way + ranges.length : 0;
    const at = next % ranges.length || 0;
    this.#match = { words, at };
    CSS.highlights?.set("match", new Highlight(...ranges));
    CSS.highlights?.set("current", new Highlight(...ranges.slice(at, at + 1)));
    if (ranges.length) this.#reach(ranges[at]);
    return [at + 1, ranges.length];
  }

  #reach(range) {
    const holder = range.startContainer.parentNode;
    const body = holder.closest(".body");
    holder.closest("details")?.setAttribute("open", "");
    this.choose(body);
    this.fit();
    holder.scrollIntoView({ block: "nearest", inline: "nearest" });
    for (const box of [body, byId("row")]) {
      const [found, frame] = [range, box].map((each) => each.getBoundingClientRect());
      if (found.top < frame.top || found.bottom > frame.bottom)
        box.scrollTop += found.top - frame.top - frame.height / 3;
    }
  }
}

// A match may run over several text nodes, as where part of it is bold.
function rangesIn(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  for (let start = 0; walker.nextNode(); start += walker.currentNode.length)
    nodes.push([walker.currentNode, start]);
  const ranges = [];
  for (const { index, 0: found } of element.textContent.matchAll(pattern)) {
    const [first, from] = nodes.findLast(([, start]) => start <= index);
    const [last, to] = nodes.findLast(([, start]) => start < index + found.length);
    const range = new Range();
    range.setStart(first, index - from);
    range.setEnd(last, index + found.length - to);
    if (ranges.push(range) === MOST_MATCHES) break;
  }
  return ranges;
}
