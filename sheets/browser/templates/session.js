// Where a reader is on their sheet, and what each of their actions saves, as in marker/session.py.
"use strict";

const A_BREAK = 300; // seconds

// `at` counts rows from 0. The place after the last row is the closing page, which has no row.
class Session {
  #replaced = [];
  #clock = 0;
  #standing = new Map();
  #parts;

  constructor(sheet, log, token) {
    this.sheet = sheet;
    this.log = log;
    this.rows = sheet.rows;
    this.#parts = new Map(this.rows.map((row) => [row.token, row.part]));
    const at = this.rows.findIndex((row) => row.token === token);
    this.#move(at < 0 ? this.nextUnmarked(-1) : at);
    // Ticks are saved as they are set, so a sitting may have ended in the middle of them.
    const last = this.criteria.findLastIndex((each) => givenTo(each, this.answers));
    if (kindOf(this.criteria[last]).gathers && !("seconds" in this.entry)) this.step = last;
  }

  get row() {
    return this.rows[this.at];
  }
  get rubric() {
    return this.sheet.rubrics[this.row?.part];
  }
  get criteria() {
    return stepsOf(this.row, this.rubric);
  }
  get criterion() {
    return this.criteria[this.step];
  }
  get lettered() {
    return lettered(this.row, this.rubric);
  }
  get entry() {
    return this.entryOf(this.row);
  }
  get answers() {
    return answersOf(this.entry);
  }
  get handedIn() {
    return this.log.handIns.has(this.sheet.batch) && !this.unmarked;
  }
  // The entries that stand on the rows which were marked apart.
  get ends() {
    const apart = [...this.log.rows].filter(([, row]) => row.ends.size > 1);
    return new Set(apart.map(([token]) => this.#stands(token).end));
  }
  get unmarked() {
    return this.rows.reduce((n, row) => n + !this.isMarked(row), 0);
  }
  get #waiting() {
    return Math.max(
      0,
      this.criteria.findIndex((c) => !givenTo(c, this.answers)),
    );
  }

  #stands(token) {
    const history = this.log.rows.get(token);
    if (!history) return { end: null, shown: { token } };
    if (this.#standing.get(token)?.among !== history.entries.length) {
      const fits = (entry, change) => !change || this.log.wasIssued(change) || this.#fits(entry);
      this.#standing.set(token, { among: history.entries.length, ...history.standing(fits) });
    }
    return this.#standing.get(token);
  }

  // Whether the rubric still has each answer. If not, the row is asked again.
  #fits(entry) {
    const criteria = this.sheet.rubrics[this.#parts.get(entry.token)]?.criteria ?? [];
    const answers = answersOf(entry);
    return criteria.every((criterion, at) => {
      const given = answers.get(criterion.name) ?? (!at && !kindOf(criterion).gathers && entry.mark);
      const used = given ? kindOf(criterion).uses(given) : [];
      return used.every((each) => kindOf(criterion).offers(each, criterion));
    });
  }

  entryOf(row) {
    return this.#stands(row?.token).shown;
  }
  isMarked(row) {
    return Boolean(this.entryOf(row).mark);
  }

  // Going round to the top if need be. The closing page, if there is none.
  nextUnmarked(after) {
    for (let n = 1; n <= this.rows.length; n++) {
      const at = (Math.min(after, this.rows.length - 1) + n) % this.rows.length;
      if (!this.isMarked(this.rows[at])) return at;
    }
    return this.rows.length;
  }

  #move(at) {
    if (at === this.at) return;
    this.at = at;
    this.step = this.#waiting;
  }

  go(at, ...records) {
    at = Math.max(0, Math.min(at, this.rows.length));
    this.log.add(records, this.rows[at]?.token ?? "");
    this.#move(at);
  }

  // An entry of this moment. Its time is its own, since that tells it from every other, and is
  // later than all that the row has had, however slow the clock.
  stamped(entry, seconds) {
    const { token, note, flagged } = entry;
    const times = this.log.rows.get(token)?.entries.map((each) => Date.parse(each.at) || 0) ?? [];
    this.#clock = Math.max(this.#clock + 1, Date.now());
    const time = Math.max(this.#clock, ...times.map((each) => each + 1));
    const at = new Date(time).toISOString().replace("Z", "000Z");
    const fields = { token, ...saidIn(entry), note, flagged, at, seconds };
    const given = Object.entries(fields).filter(([, value]) => value);
    return { ...Object.fromEntries(given), on: this.#stands(token).end };
  }

  change(fields) {
    this.go(this.at, this.stamped({ ...this.entry, ...fields }));
  }

  note({ token, note }) {
    const entry = this.entryOf({ token });
    if (note !== (entry.note ?? "")) this.go(this.at, this.stamped({ ...entry, note }));
    this.log.put("draft", null);
  }

  // A run of ticks is one answer.
  #remember() {
    const [at, step] = this.#replaced.at(-1) ?? [];
    if (kindOf(this.criterion).gathers && at === this.at && step === this.step) return;
    this.#replaced.push([this.at, this.step, givenTo(this.criterion, this.answers)]);
  }

  // Answer this criterion, and move to the next, or to the next row that has no mark.
  answer(value, seconds) {
    this.#remember();
    const entry = answered(this.entry, this.rubric, this.criterion, value);
    const last = this.step + 1 === this.criteria.length;
    const onward = last && entry.mark ? this.nextUnmarked(this.at) : null;
    this.go(
      onward === this.at ? this.rows.length : (onward ?? this.at),
      this.stamped(entry, seconds),
    );
    if (onward === null) this.step = last ? this.#waiting : this.step + 1;
  }

  // One press towards an answer that is gathered.
  gather(criterion, name) {
    if (criterion === this.criterion) this.#remember();
    const offered = this.row.options[criterion.name] ?? criterion.options.map((each) => each.name);
    const value = kindOf(criterion).pressed(this.answers.get(criterion.name), name, offered);
    this.change(answered(this.entry, this.rubric, criterion, value));
  }

  // Change this criterion's highlights. With none left, the row is not yet called clean.
  highlight(value) {
    const { name } = this.criterion;
    this.#replaced.push([this.at, this.step, this.answers.get(name)]);
    this.change(answered(this.entry, this.rubric, this.criterion, value.length ? value : undefined));
  }

  // Take back the newest answer, from this sitting or an earlier one, and give it.
  undo() {
    const [at, known, before] = this.#replaced.pop() ?? [this.#lastAnswered()];
    if (at === undefined) return undefined;
    const entry = this.entryOf(this.rows[at]);
    const rubric = this.sheet.rubrics[this.rows[at].part];
    const answers = answersOf(entry);
    const steps = stepsOf(this.rows[at], rubric);
    const step =
      known ??
      Math.max(
        0,
        steps.findLastIndex((c) => givenTo(c, answers)),
      );
    this.go(at, this.stamped(answered(entry, rubric, steps[step], before)));
    this.step = step;
    return answersAs("inWords", [steps[step]], entry);
  }

  #lastAnswered() {
    const places = new Map(this.rows.map((row, at) => [row.token, at]));
    const stands = (entry) =>
      places.has(entry.token) && this.#stands(entry.token).end === entry;
    const criteria = ({ token }) => this.sheet.rubrics[this.#parts.get(token)].criteria;
    const begun = (entry) => answersAs("inBrief", criteria(entry), this.entryOf(entry));
    return places.get(this.log.entries.findLast((each) => stands(each) && begun(each))?.token);
  }

  // Carry on from a saved file. Gives how many entries were new, and how many rows they mark
  // differently.
  load({ entries, after, handed_in }) {
    const record = (at) => ({ ...entries[at], on: after && (entries[after[at]] ?? null) });
    const fresh = [...entries.keys()].filter((at) => !this.log.has(entries[at])).map(record);
    this.#replaced = [];
    this.log.add([...fresh, ...(handed_in ? [{ handedIn: handed_in }] : [])], "");
    this.log.file(entries);
    const apart = [...new Set(fresh.map((entry) => entry.token))].filter((token) => {
      const marked = this.log.rows.get(token).rivals(() => 0).filter((end) => end.mark);
      return new Set(marked.map(verdictOf)).size > 1;
    }).length;
    this.at = undefined;
    this.go(this.nextUnmarked(-1));
    return { fresh: fresh.length, apart };
  }

  // At the reader's recent pace, breaks aside. Undefined until there is a pace.
  get secondsLeft() {
    const rows = new Map();
    for (const { token, seconds } of this.log.entries.slice(-50)) {
      if (seconds) rows.set(token, (rows.get(token) ?? 0) + seconds);
    }
    const pace = [...rows.values()].filter((seconds) => seconds < A_BREAK);
    return pace.length < 3
      ? undefined
      : (pace.reduce((a, b) => a + b) / pace.length) * this.unmarked;
  }
}
