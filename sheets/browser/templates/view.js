// What the page shows of the session: the row, the rubric and the progress.
"use strict";

const SLIP_KEYS = "abcdeghimoprvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";


function about(seconds) {
  if (seconds < 60) return "<1 min";
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function pane(kind, label, ...body) {
  return make(`section.pane.${kind}`, make("h2", make("span", label)), body);
}

// `act` runs the action of that name, as a key would.
class View {
  markdown = false;
  // When the row in view was put there, on the clock that stamps the keys.
  shownAt = Infinity;
  // Only while the criterion in hand selects words.
  highlighter = null;
  reading = new Reading();
  #shown;
  #part;

  constructor(session, act) {
    this.session = session;
    this.act = act;
    this.#part = (session.rows[session.at - 1] ?? session.rows[0])?.part;
    const { reader, issue } = session.sheet;
    const whose = inert(issue ? `${reader}, ${issue}` : reader);
    document.title = `Marking sheet: ${whose}`;
    byId("reader").textContent = `Reader ${whose}`;
  }

  get part() {
    return this.#part;
  }

  button(style, key, action, value, ...parts) {
    const onclick = (event) => this.act(event, action, value);
    return make(
      `button.${style}`,
      { onclick, "data-does": `${action} ${value ?? ""}` },
      keyCap(key),
      parts,
    );
  }

  tell(text, warning = false, unseen = "") {
    byId("notice").replaceChildren(make("span", text), make("span.unseen", unseen));
    byId("notice").className = warning ? "warning" : "";
  }

  // Only a new row, or `afresh`, draws the text again, so that it stays scrolled to where it was.
  show(notice = "", afresh = false) {
    const { at, row, criterion } = this.session;
    const focus = document.activeElement;
    const moved = at !== this.#shown;
    const { selects } = kindOf(criterion);
    const drawn = moved || afresh || !row || (this.highlighter && !selects);
    const place = drawn && !moved ? this.reading.place : undefined;
    if (drawn) this.#showRow(moved);
    if (moved || !selects) this.highlighter = null;
    if (selects) this.#showHighlights();
    this.#showOwn();
    byId("rubric").replaceChildren(...(row ? this.#rubric().filter(Boolean) : []));
    this.#showProgress();
    this.tell(
      notice,
      false,
      ` ${moved ? byId("place").textContent : ""} ${criterion?.title ?? ""}`,
    );
    if (drawn) this.reading.open(place);
    // A button that was drawn again keeps the focus, for someone who is using only Tab and Enter.
    if (!focus.isConnected) {
      const same = [...document.querySelectorAll("#row button, #rubric button")];
      const again = !moved && same.find((each) => each.dataset.does === focus.dataset.does);
      (again || byId("row")).focus({ preventScroll: true });
    }
    if (moved) this.shownAt = performance.now();
    if (criterion?.title)
      document.querySelector("[aria-current=step]").scrollIntoView({ block: "nearest" });
  }

  #showRow(moved) {
    const { at, row, rubric } = this.session;
    const talk = row?.panes.some((each) => each.turns);
    if (moved) {
      const changed = row && row.part !== this.#part;
      const guidance = changed
        ? rubric.guidance || "The keys have other meanings here."
        : rubric?.guidance;
      const label = changed ? `NEW RUBRIC: ${row.part}` : "Guidance";
      this.opening =
        guidance &&
        (changed || this.#shown === undefined) &&
        pane("guidance", label, make("div.body.scrolls", verbatim(guidance)));
      [this.#shown, this.#part] = [at, row?.part ?? this.#part];
    }
    const panes = row
      ? row.panes.map((each, n) => this.#pane(each, talk, row.markup?.[n]))
      : [this.#closing()];
    byId("row").replaceChildren(...[this.opening, ...panes].filter(Boolean));
    if (moved) byId("row").scrollTop = 0;
    // On a phone the button is under Help, but for a row that it would change.
    byId("keys").classList.toggle("marked-up", Boolean(row?.markup));
  }

  #pane({ kind, label, content = "", turns, side }, talk, markup = []) {
    const text = (said, at = 0) =>
      this.markdown && markup[at]?.length ? markdown(said, markup[at]) : verbatim(said);
    const name = capital(label) + (kind === "response" && talk ? ": the turn to mark" : "");
    const drawn = turns
      ? turns.map((each, at) => turnOf(each, at + 1, (said) => text(said, at)))
      : kind === "shown" && /^system( \(|$)/.test(label)
        ? folding("", content, text(content))
        : text(content);
    const choose = ({ currentTarget }) => this.reading.choose(currentTarget);
    const scrolls = kind !== "response" && { role: "group", "aria-label": inert(name) };
    const stop = (turns || kind === "shown") && {
      tabindex: 0,
      onclick: choose,
      onkeyup: (event) => event.key === "Tab" && choose(event),
    };
    const body = make(scrolls ? "div.body.scrolls" : "div.body", scrolls, stop, drawn);
    const section = pane(`${kind}.${side ?? ""}`, name, body);
    if (kind === "conversation") section.firstChild.append(this.#tools());
    return section;
  }

  #tools() {
    const tool = (key, action, value, name, sign) =>
      this.button("", key, action, value, { "aria-label": name }, sign);
    return make(
      "span.tools",
      tool("[", "turn", -1, "Previous turn", "↑"),
      tool("]", "turn", 1, "Next turn", "↓"),
      tool("z", "fold", null, "Unfold or fold", "Unfold"),
      tool("/", "find", null, "Find", "Find"),
    );
  }

  #showHighlights() {
    const { row, answers, criterion } = this.session;
    const { content = "" } = row.panes.find((each) => each.kind === "response");
    this.highlighter ??= new Highlighter(content);
    const drawn = this.highlighter.draw(answers.get(criterion.name) ?? [], this);
    document.querySelector("#row .response > .body").replaceChildren(...drawn);
  }

  // The reader's own part of the row: slips, note, flag and mark.
  #showOwn() {
    const { row, entry, answers, lettered } = this.session;
    document
      .querySelectorAll("#row .slips, #row .note, #row .badge")
      .forEach((each) => each.remove());
    if (!row) return;
    const slip = ([criterion, fact], at) =>
      this.button(
        "",
        SLIP_KEYS[at],
        "slip",
        at,
        { "aria-pressed": answers.get(criterion.name)?.includes(fact) ?? false },
        make("span.name", fact),
      );
    if (lettered.length)
      byId("row").append(pane("slips", "Slips: tick what it gets wrong", ...lettered.map(slip)));
    if (entry.note) byId("row").append(pane("note", "My note", verbatim(entry.note)));
    const badge = [entry.flagged && "⚑ flagged", entry.mark && `✓ my mark: ${entry.mark}`];
    const heading = inRow(".response > h2").at(/\bleft\b/.test(entry.mark) ? 0 : -1);
    heading.append(make("span.badge", badge.filter(Boolean).join(" · ")));
  }

  #rubric() {
    const { rubric, criterion, answers, step } = this.session;
    const given = [givenTo(criterion, answers)].flat();
    const kind = kindOf(criterion);
    const stepButton = (each, at) => {
      const said = answersAs("inBrief", [each], this.session.entry);
      const [name, answer] = [each.title, said && make("span.given", `${kindOf(each).done} ${said}`)];
      return this.button(
        `of-${each.kind}`,
        "",
        "step",
        at,
        { "aria-current": at === step && "step" },
        name,
        answer,
      );
    };
    const option = ({ key, name, help }) => {
      const pressed = { "aria-pressed": given.includes(name) && !kind.selects };
      return this.button(
        "",
        key === name ? "" : key,
        "answer",
        key,
        pressed,
        make("span.name", name),
        help && make("small", help),
      );
    };
    const prompt = [criterion.prompt, kind.hint].filter(Boolean).join(" ");
    const onward =
      (kind.gathers || kind.control) &&
      this.button("chief", "Enter", "enter", null, given[0] ? "Go on" : kind.empty);
    const controls = kind.control?.(criterion, given[0]) ?? criterion.options.map(option);
    const group = { role: "group", "aria-label": inert(`${criterion.name} ${prompt}`) };
    return [
      criterion.title &&
        make(
          "div.steps",
          { role: "group", "aria-label": "Criteria" },
          this.session.criteria.map(stepButton),
        ),
      prompt && make("p.prompt", prompt),
      kind.above(criterion),
      make(`div.options.${criterion.kind}`, group, controls, onward),
      kind.below(criterion),
      !this.opening && make("p.aside.text", rubric.guidance),
    ];
  }

  #closing() {
    const { unmarked, handedIn, rows } = this.session;
    const look = this.button("", "l", "list", null, "Look over your rows");
    const undo = this.button("", "u", "undo", null, "Undo the last answer");
    if (unmarked) {
      const first = this.button("chief", "s", "skip", null, "Go to the first row that has no mark");
      return pane(
        "closing",
        "End of the sheet",
        make("p", `Still to mark: ${count(unmarked, "row")}.`),
        first,
        look,
        undo,
      );
    }
    const state = handedIn
      ? "Send the saved file back to the researcher. If you change a mark, save it and send it again."
      : `All marked: ${count(rows.length, "row")}. Handing in saves a small file, for you to send back.`;
    const hand = this.button(
      "chief",
      "Enter",
      "enter",
      null,
      handedIn ? "Save the file again" : "Hand in the sheet",
    );
    return pane(
      "closing",
      handedIn ? "Handed in" : "Ready to hand in",
      make("p", state),
      hand,
      look,
      undo,
    );
  }

  #showProgress() {
    const { at, row, rows, unmarked, secondsLeft, log } = this.session;
    byId("outdated").hidden = !(log.filed.size && log.unfiled);
    const done = rows.length - unmarked;
    byId("place").textContent = row ? `Row ${figure(at + 1)} of ${figure(rows.length)}` : "End";
    byId("count").textContent =
      `${figure(done)} marked${secondsLeft ? ` · ${about(secondsLeft)} left` : ""}`;
    Object.assign(byId("progress"), { max: rows.length || 1, value: done });
  }
}
