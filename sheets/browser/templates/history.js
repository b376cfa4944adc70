// One row's entries from every copy that this page has met, and the one that it shows.
// It follows readers/copies.py, which has the last word: the saved file keeps each line apart.
"use strict";

const verdictOf = (entry) => JSON.stringify([...answersOf(entry)].sort());
const asides = { note: (entry) => entry?.note ?? null, flagged: (entry) => !!entry?.flagged };
const byTime = (one, other) => (one.at > other.at) - (one.at < other.at);

class RowHistory {
  entries = [];
  // By entry, the one that it was made on, or null.
  on = new Map();
  // The entries on which no other was made.
  ends = new Set();

  // A page of release 0.2.0 did not say what an entry was made on, so that is the latest
  // earlier one that a single key would turn into it.
  add(entry, on) {
    const near = (old) =>
      verdictOf(old) === verdictOf(entry) || Object.values(asides).every((of) => of(old) === of(entry));
    if (on === undefined) on = this.entries.findLast((old) => old.at <= entry.at && near(old)) ?? null;
    this.entries.push(entry);
    this.on.set(entry, on);
    this.ends.delete(on);
    this.ends.add(entry);
  }

  // The entry that gave this one its verdict, if any did.
  change(entry) {
    for (; entry; entry = this.on.get(entry)) {
      if (entry.seconds || verdictOf(entry) !== verdictOf(this.on.get(entry) ?? {})) break;
    }
    return entry;
  }

  // The ends whose verdicts no change has replaced, with the one that stands last.
  rivals(marked) {
    const replaced = new Set([null]);
    for (let entry of [...this.ends].map((end) => this.change(end))) {
      while ((entry = this.on.get(entry))) replaced.add(entry);
    }
    return [...this.ends]
      .filter((end) => !replaced.has(this.change(end)))
      .sort((a, b) => marked(a) - marked(b) || byTime(this.change(a), this.change(b)) || byTime(a, b));
  }

  // The end that stands, and how it is shown: with the latest note and flag of any copy, and with
  // no verdict unless that `fits`.
  standing(fits) {
    const valid = (end) => fits(end, this.change(end));
    const best = this.ends.size > 1 && this.rivals((end) => Boolean(end.mark) && valid(end)).at(-1);
    const end = best || [...this.ends].at(-1);
    const shown = valid(end) ? { ...end } : { token: end.token, note: end.note, flagged: end.flagged };
    for (const [name, of] of this.ends.size > 1 ? Object.entries(asides) : []) {
      const changed = this.entries.filter((entry) => of(entry) !== of(this.on.get(entry)));
      shown[name] = of(changed.sort(byTime).at(-1));
    }
    return { end, shown };
  }
}
