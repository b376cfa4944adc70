// The actions behind the keys and buttons, and how the page starts.
"use strict";

const DOUBLE_TAP = 300; // ms
const REPEAT = 90; // ms, as in marker/keyboard.py
const ON_A_ROW = ["answer", "slip", "flag", "note", "step", "criterion"];
const CHANGES = ["answer", "unhighlight", "slip", "flag", "enter"];
const HELD = "Ignored a key that was held down or repeated too fast.";
const UNKEPT =
  "This browser is not keeping your marks: its storage is refused or full. They last only while " +
  "this page stays open. Press “Save my marks” often, and before you leave.";

class Marking {
  #answeredAt = 0;
  #failing = false;
  #heard = {};
  #typing = false;
  // Whether the browser has promised to keep its storage. A private window never does.
  #lasts = false;

  constructor(sheet, log, { place, draft }) {
    Object.assign(this, { sheet, log, session: new Session(sheet, log, place) });
    this.view = new View(this.session, (...asked) => this.act(...asked));
    byId("keys").append(...keyButtons(this.view, KEYS));
    byId("save").onclick = (event) => this.act(event, "save");
    byId("load").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) =>
      this.#load(target.files[0]).finally(() => (target.value = ""));
    byId("next-match").onclick = () => this.#findNext(1);
    byId("stop-finding").onclick = () => this.#stopFinding();
    byId("finding").onkeydown = (event) => {
      if (event.key === "Escape") this.#stopFinding();
      else if (event.key === "Enter" && event.target.matches("input") && !event.isComposing)
        this.#findNext(event.shiftKey ? -1 : 1);
    };
    const refit = () => this.view.reading.refit();
    new ResizeObserver(refit).observe(byId("row"), { box: "border-box" });
    byId("row").addEventListener("toggle", refit, true);
    log.onchange = () => this.#logChanged();
    // On the way down, so that a key which closes a dialog is seen to be the dialog's.
    addEventListener("keydown", (event) => this.#hear(event), true);
    document.addEventListener("selectionchange", () => this.view.highlighter?.dragged());
    addEventListener("focus", () => log.catchUp());
    addEventListener("beforeunload", (event) => {
      const safe = this.#lasts && !log.unsaved.size;
      if (!safe && (log.unfiled || this.#typing)) event.preventDefault();
    });
    navigator.storage?.persisted().then(
      (lasts) => (this.#lasts = lasts),
      () => {},
    );
    if (draft) this.session.note(draft);
    this.view.show(place && log.entries.length ? "Carrying on where you left off." : "");
    byId("row").focus({ preventScroll: true });
    this.session.go(this.session.at); // a first write, so that a refusal is told before any mark
  }

  #hear(event) {
    const { key, target } = event;
    const pressing = key === "Enter" && target.matches("button");
    // Many keyboards need AltGr or Option for a bracket.
    const chord = event.metaKey || (event.altKey ? !"[]{}".includes(key) : event.ctrlKey);
    if (chord || byId("app").hidden || target.closest("#finding")) return;
    if (pressing && event.repeat) return event.preventDefault();
    if (pressing || document.querySelector("dialog[open]")) return;
    if (byId("number")?.hears(event)) return;
    const binding = bindingFor(event, this.session);
    const again = key === this.#heard.key && event.timeStamp - this.#heard.timeStamp < REPEAT;
    this.#heard = event;
    if (again && [...CHANGES, "undo"].includes(binding?.[0])) {
      event.preventDefault();
      this.#warn(HELD);
    } else if (binding) {
      event.preventDefault();
      this.act(event, ...binding);
    } else if (/^\S$/u.test(key) || key === "Escape") {
      this.#warn(`${key} does nothing here. ? lists the keys.`);
    }
  }

  act(event, action, value) {
    const sinceShown = event.timeStamp - Math.max(this.view.shownAt, this.#answeredAt);
    const changes = CHANGES.includes(action);
    if (event.detail) byId("row").focus({ preventScroll: true }); // Enter must not click it again
    if (event.repeat && !["scroll", "turn", "move", "cursor"].includes(action)) {
      this.#warn(HELD);
    } else if (changes && event.timeStamp < this.view.shownAt) {
      this.#warn("Ignored a key pressed before this row was shown.");
    } else if (changes && event.detail > 1 && sinceShown < DOUBLE_TAP) {
      this.#warn("Ignored the second half of a double tap.");
    } else if (ON_A_ROW.includes(action) && !this.session.row) {
      this.#warn("There is no row here. ← goes back.");
    } else {
      this[action](value, Math.max(1, Math.round(sinceShown)) / 1000);
    }
  }

  #warn(text) {
    this.view.tell(text, true);
  }

  #logChanged() {
    const { failing } = this.log;
    Object.assign(byId("trouble"), { hidden: !failing, textContent: failing ? UNKEPT : "" });
    if (failing === this.#failing) this.view.show("Took in what was marked in another tab.");
    else if (failing) {
      const save = this.view.button("chief", "", "save", null, "Save my marks");
      openDialog(
        "alarm",
        "NOT SAVED",
        make("p", UNKEPT),
        make("div.buttons", save, this.#loadButton()),
      );
    }
    this.#failing = failing;
  }

  #loadButton() {
    return make("button", { onclick: () => byId("file").click() }, "Load saved marks");
  }

  #answer(value, seconds) {
    const { session } = this;
    const { at, row, rubric } = session;
    session.answer(value, seconds);
    this.#answeredAt = performance.now();
    const given = answersAs("inBrief", rubric.criteria, session.entryOf(row));
    const back = session.at < at ? " Back to a row that you skipped." : "";
    const saved = this.log.failing ? "Not kept by this browser:" : "Saved";
    this.view.show(session.at === at ? "" : `${saved} row ${figure(at + 1)}: ${given}.${back}`);
  }

  answer(key, seconds) {
    const { criterion } = this.session;
    const { noun, options } = criterion;
    const option = options.find((each) => each.key === key);
    if (!option) {
      this.#warn(
        `The ${noun}s are on keys ${options[0].key} to ${options.at(-1).key}.`,
      );
    } else if (kindOf(criterion).selects) {
      const value = this.view.highlighter.added(this.#highlights, option.name);
      if (!value) return this.#warn("First select some words, or “Something is missing”.");
      this.session.highlight(value);
      this.view.show();
    } else if (kindOf(criterion).gathers) {
      this.session.gather(criterion, option.name);
      this.view.show();
    } else this.#answer(option.name, seconds);
  }

  enter(_, seconds) {
    const { criterion, answers, unmarked, handedIn } = this.session;
    if (kindOf(criterion).gathers)
      return this.#answer(answers.get(criterion.name) ?? [], seconds);
    if (byId("number")) return this.#giveNumber(criterion, seconds);
    if (unmarked) return this.#warn(`Not handed in: ${count(unmarked, "row")} still to mark.`);
    this.session.go(Infinity, ...(handedIn ? [] : [{ handedIn: this.sheet.batch }]));
    this.view.show();
    return this.save();
  }

  get #highlights() {
    return this.session.answers.get(this.session.criterion.name) ?? [];
  }

  cursor(move) {
    this.view.highlighter.move(move);
    this.view.tell("Shift or Space extends, and d removes.");
  }

  highlight(what) {
    const { highlighter } = this.view;
    highlighter[what === "missing" ? "goToMissing" : what]();
    const extend = highlighter.open ? "Extend it with the arrows, then give its kind." : "";
    this.view.tell(what === "missing" ? "Now give its kind." : extend);
  }

  unhighlight(at = this.view.highlighter.under(this.#highlights)) {
    if (at < 0) return this.#warn("There is no highlight under the cursor.");
    this.session.highlight(this.#highlights.filter((_, place) => place !== at));
    this.view.show("Removed.");
  }

  #giveNumber(criterion, seconds) {
    const { value } = byId("number");
    if (isOnScale(value, criterion)) return this.#answer(value, seconds);
    this.view.show();
    return this.#warn(`Use a whole number from ${endsOf(criterion).join(" to ")}.`);
  }

  slip(at) {
    this.session.gather(...this.session.lettered[at]);
    this.view.show();
  }

  step(to) {
    this.session.step = to;
    this.view.show();
  }

  criterion(way) {
    if (this.session.step + way in this.session.criteria) this.step(this.session.step + way);
    else this.#warn(`There is no ${way > 0 ? "later" : "earlier"} criterion.`);
  }

  undo() {
    const undone = this.session.undo();
    this.view.show(undone ? `Undid ${undone} on this row.` : "There is no mark to undo.");
  }

  #go(to, otherwise = "") {
    const { at } = this.session;
    this.session.go(to);
    this.view.show(this.session.at === at ? otherwise : "");
  }

  move(way) {
    this.#go(this.session.at + way, `There is no ${way > 0 ? "later" : "earlier"} row.`);
  }

  skip() {
    const only = this.session.row ? "This is the only row with no mark." : "Every row has a mark.";
    this.#go(this.session.nextUnmarked(this.session.at), only);
  }

  flag() {
    this.session.change({ flagged: !this.session.entry.flagged });
    this.view.show(this.session.entry.flagged ? "Flagged." : "No longer flagged.");
  }

  note() {
    const { token, note } = this.session.entry;
    const typed = (note) => {
      this.#typing = true;
      this.log.put("draft", { token, note });
    };
    openNote(note ?? "", typed, (note) => {
      this.#typing = false;
      this.session.note({ token, note });
      this.view.show(note ? "Noted." : "");
    });
  }

  list() {
    openList(this.session, (at) => this.#go(at));
  }

  help() {
    const rubric = this.sheet.rubrics[this.view.part];
    const buttons = [
      this.#loadButton(),
      ...keyButtons(
        this.view,
        KEYS.filter((each) => each.spare),
      ),
    ];
    openHelp(this.view.part, rubric, keysFor(rubric, this.sheet), buttons);
  }

  scroll(way) {
    (document.activeElement.closest(".scrolls") ?? byId("row")).scrollBy(0, 48 * way);
  }

  turn(way) {
    const { reading } = this.view;
    if (!reading.transcripts.length) this.#warn("This row has no conversation.");
    else if (reading.step(way)) this.view.tell("");
    else this.#warn(`There is no ${way > 0 ? "later" : "earlier"} turn.`);
  }

  fold() {
    if (!inRow("details").length) this.#warn("Nothing in this row folds.");
    else this.view.tell(this.view.reading.fold() ? "Unfolded. The same again folds." : "Folded.");
  }

  find() {
    document.querySelector("dialog")?.close();
    byId("finding").hidden = false;
    byId("sought").focus();
    byId("sought").select();
  }

  #findNext(way) {
    const words = byId("sought").value.trim();
    if (!words) return this.#stopFinding();
    const [at, matches] = this.view.reading.find(words, way);
    if (matches) this.view.tell(`Match ${figure(at)} of ${figure(matches)}.`);
    else this.#warn("That is not in this row.");
  }

  #stopFinding() {
    byId("finding").hidden = true;
    byId("row").focus({ preventScroll: true });
  }

  markdown() {
    this.view.markdown = !this.view.markdown;
    const long = this.session.row?.panes.some((each) => each.content?.length > WHOLE);
    const said = long ? `Markdown, up to ${figure(WHOLE)} characters.` : "Markdown.";
    this.view.show(this.view.markdown ? said : "Verbatim text.", true);
  }

  enlarge() {
    if (byId("row").querySelector(".picture")) enlarge();
    else this.#warn("This row shows no picture.");
  }

  theme() {
    setTheme(document.documentElement.dataset.theme !== "dark");
  }

  async save() {
    await this.log.catchUp();
    const name = saveMarks(this.session);
    const { unmarked, handedIn } = this.session;
    const open = unmarked
      ? "To carry on elsewhere, load it there."
      : "It is not handed in yet: Enter does that.";
    this.view.show(`Saved ${name}, with your downloads. ${handedIn ? "Send it back." : open}`);
  }

  async #load(file) {
    if (!file) return;
    document.querySelectorAll("dialog").forEach((each) => each.close());
    byId("row").focus({ preventScroll: true }); // or Enter would press Load again
    try {
      const { fresh, apart } = this.session.load(await readMarks(file, this.sheet));
      const both = apart ? ` ${count(apart, "row")} had another mark here: the later stands.` : "";
      this.view.show(fresh ? `Loaded ${file.name}.${both}` : `${file.name} holds nothing new.`);
    } catch (error) {
      openDialog(
        "alarm",
        `${file.name} was not loaded`,
        make("p", `${error.message} Your marks here are unchanged.`),
      );
    }
  }
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function refuse() {
  byId("app").hidden = true;
  byId("unopened").hidden = false;
  byId("unopened").textContent =
    "This sheet was changed or cut short on its way. Ask for it again, in a zip file.";
}

async function start() {
  const data = byId("sheet");
  let text, sheet;
  try {
    text = data.textContent;
    sheet = JSON.parse(text);
  } catch {
    return refuse();
  }
  const log = new Log(sheet, await database);
  const left = await log.catchUp();
  byId("unopened").hidden = true;
  byId("app").hidden = false;
  new Marking(sheet, log, left);
  // After the first paint, which it would delay.
  requestAnimationFrame(() =>
    setTimeout(() => crc32(text) === Number(data.dataset.check) || refuse()),
  );
}

const darkPreferred = matchMedia("(prefers-color-scheme: dark)");
darkPreferred.onchange = () => setTheme(darkPreferred.matches);
setTheme(darkPreferred.matches);
addEventListener("DOMContentLoaded", start);
