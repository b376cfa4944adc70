// Highlighting a response by mouse, touch or key, as in marker/highlighter.py.
// Offsets count code points, which a string's own indices do not.
"use strict";

function highlightOf(stored) {
  const [, kind, start, end] = stored.match(/^(.+)@(\d+)-(\d+)$/) ?? [, stored, 0, 0];
  return { kind, start: Number(start), end: Number(end), stored };
}

function inReadingOrder(answer) {
  const order = (a, b) =>
    !a.end - !b.end || a.start - b.start || a.end - b.end || (a.kind > b.kind) - (a.kind < b.kind);
  return answer.map(highlightOf).sort(order).map((each) => each.stored);
}

// `from` and `to` are what is selected. The cursor is `at` one of the words, or past them all, on
// what is missing, and is nowhere until the reader has begun.
class Highlighter {
  at = null;
  anchor = null;
  from = 0;
  to = 0;
  // Whether every move extends the selection.
  open = false;
  #pieces = [];

  constructor(response) {
    this.letters = [...response];
    this.words = [];
    let start = 0;
    for (const { segment } of new Intl.Segmenter([], { granularity: "word" }).segment(response)) {
      const end = start + [...segment].length;
      if (segment.trim()) this.words.push({ start, end });
      start = end;
    }
  }

  get onMissing() {
    return this.at === this.words.length;
  }

  text(start, end) {
    return this.letters.slice(start, end).join("");
  }

  go(word, extending = false) {
    const last = this.words.length;
    extending = (extending || this.open) && this.anchor !== null && this.anchor < last;
    this.at = Math.max(0, Math.min(word, last - extending));
    if (!extending) [this.anchor, this.open] = [this.at, false];
    const [first, end] = [Math.min, Math.max].map((of) => this.words[of(this.anchor, this.at)]);
    [this.from, this.to] = [first?.start ?? 0, end?.end ?? 0];
    getSelection().removeAllRanges();
    this.#paint();
    this.#element(this.at).scrollIntoView({ block: "nearest" });
  }

  // Nothing is selected, and the next move goes on from the cursor.
  close() {
    Object.assign(this, { anchor: null, open: false, from: 0, to: 0 });
    getSelection().removeAllRanges();
    this.#paint();
  }

  #element(word) {
    const start = this.words[word]?.start;
    return this.#pieces.find((each) => each.start === start)?.element ?? this.missing;
  }

  // The nearest word on the next line down, or with -1 up.
  #below(way) {
    const here = this.#element(this.at).getBoundingClientRect();
    let [best, line, nearest] = [way > 0 ? this.words.length : 0, null, Infinity];
    for (let word = this.at + way; word in this.words; word += way) {
      const { top, left } = this.#element(word).getBoundingClientRect();
      if (Math.abs(top - here.top) < here.height / 2) continue;
      if (Math.abs(top - (line ??= top)) > here.height / 2) break;
      if (Math.abs(left - here.left) < nearest) [best, nearest] = [word, Math.abs(left - here.left)];
    }
    return best;
  }

  move([words, lines, extending]) {
    const begun = this.at !== null;
    if (!begun || (extending && this.anchor === null)) this.go(this.at ?? 0);
    if (begun || extending) this.go(lines ? this.#below(lines) : this.at + words, extending);
  }

  stretch() {
    const { open } = this;
    if (this.anchor === null) this.go(this.at ?? 0);
    this.open = !open && !this.onMissing;
  }

  goToMissing() {
    this.close();
    this.go(Infinity);
  }

  // A first tap selects a word, a second takes in all up to another, and one within lets go.
  #tap(start) {
    const word = this.words.findIndex((each) => start < each.end);
    if (word < 0 || !getSelection().isCollapsed) return;
    if (start >= this.from && start < this.to) this.close();
    else this.go(word, true);
  }

  // Take up what was dragged over, less any space at its ends.
  dragged() {
    const selection = getSelection();
    if (selection.isCollapsed) return;
    const range = selection.getRangeAt(0);
    const offset = ({ element, start, end }, node, at, otherwise) =>
      node === element.firstChild && node.data === this.text(start, end)
        ? start + [...node.data.slice(0, at)].length
        : otherwise;
    const within = this.#pieces.filter(({ element }) => range.intersectsNode(element.firstChild));
    if (!within.length) return;
    const [first, last] = [within[0], within.at(-1)];
    let from = offset(first, range.startContainer, range.startOffset, first.start);
    let to = offset(last, range.endContainer, range.endOffset, last.end);
    while (from < to && !this.letters[from].trim()) from++;
    while (from < to && !this.letters[to - 1].trim()) to--;
    const at = this.words.findLastIndex((each) => each.start < to);
    Object.assign(this, { from, to, at: at < 0 ? null : at, anchor: null, open: false });
    this.#paint(true);
  }

  // The answer with the selection highlighted. If it was so already, its kind changes.
  added(given, kind) {
    const { from, to } = this;
    const missing = this.onMissing && this.anchor !== null;
    if (from === to && !missing) return null;
    const others = given.map(highlightOf).filter((h) => missing || h.start !== from || h.end !== to);
    if (!missing) this.at = this.words.findLastIndex((each) => each.start < to);
    this.close();
    return inReadingOrder([...others.map((h) => h.stored), missing ? kind : `${kind}@${from}-${to}`]);
  }

  // The place in an answer of the shortest highlight under the cursor, or of the last omission.
  under(given) {
    const word = this.words[this.at];
    const touches = (h) => (word ? h.start < word.end && word.start < h.end : !h.end);
    const found = this.at === null ? [] : given.map(highlightOf).filter(touches).reverse();
    return given.lastIndexOf(found.sort((a, b) => a.end - a.start - b.end + b.start)[0]?.stored);
  }

  #paint(natively = false) {
    for (const { element, start } of this.#pieces) {
      element.classList.toggle("selected", !natively && start >= this.from && start < this.to);
      element.classList.toggle("cursor", start === this.words[this.at]?.start);
    }
    this.missing.classList.toggle("selected", this.onMissing && this.anchor !== null);
    const said = this.onMissing ? "something is missing" : this.text(this.from, this.to);
    this.spoken.textContent = inert(said.slice(0, 200));
  }

  // The response as plain text, so that no Markdown can move an offset, and then its highlights.
  draw(given, view) {
    const highlights = given.map(highlightOf);
    const ends = [...this.words, ...highlights].flatMap(({ start, end }) => [start, end]);
    const cuts = [...new Set([0, ...ends, this.letters.length])].sort((a, b) => a - b);
    this.#pieces = cuts.slice(1).map((end, at) => {
      const start = cuts[at];
      const over = highlights.filter((each) => each.start < end && start < each.end);
      const kinds = over.filter((each) => each.end === end).map((each) => inert(each.kind));
      const tagged = kinds.length && { "data-kinds": kinds.join(" + ") };
      const tap = { onclick: () => this.#tap(start) };
      return { start, end, element: make(over.length ? "mark" : "span", tagged, tap, this.text(start, end)) };
    });
    this.missing = view.button("missing", "o", "highlight", "missing", "Something is missing");
    this.spoken = make("p.unseen", { role: "status" });
    const remover = ({ kind, start, end }, at) => {
      const words = end ? `“${this.text(start, Math.min(end, start + 40))}${end > start + 40 ? "…" : ""}”` : "missing";
      const named = { "aria-label": inert(`Remove ${kind}: ${words}`) };
      return view.button("", "", "unhighlight", at, named, `✕ ${kind}: `, make("bdi", words));
    };
    this.#paint();
    return [
      make("div.text.highlighting", this.#pieces.map((each) => each.element)),
      make("div.faults", this.missing, highlights.map(remover)),
      this.spoken,
    ];
  }
}
