// The boxes that open over the row: help, a note, the list of rows, and alarms.
"use strict";

const LISTED = 100; // rows at a time

function openDialog(style, title, ...body) {
  const close = make("button", { onclick: () => dialog.close() }, keyCap("Esc"), "Close");
  const heading = make("h2", make("span", title), close);
  const dialog = make(`dialog.${style}`, { "aria-label": inert(title) }, heading, ...body);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

const meanings = (pairs) =>
  make(
    "dl",
    pairs.flatMap(([term, said]) => [make("dt", term), make("dd", said)]),
  );

function openHelp(part, rubric, keys, buttons) {
  const wording = ({ title, prompt, options }) => [
    title && make("h3", `${title}${prompt && `: ${prompt}`}`),
    meanings(
      options.map((each) => [[keyCap(each.key !== each.name && each.key), each.name], each.help]),
    ),
  ];
  const dialog = openDialog(
    "help",
    `Rubric: ${part}`,
    verbatim(rubric.guidance),
    rubric.criteria.flatMap(wording),
    make("h3", "Your marks"),
    make(
      "p",
      "Each is kept at once, in this browser only. A private window forgets them when it closes. " +
        "To carry on elsewhere, save your marks here and load them there.",
    ),
    make("div.buttons", buttons),
    make("h3", "Keys"),
    meanings(keys.map(({ sign, help }) => [make("kbd", sign), help])),
  );
  // With the focus on the box itself, and not a button, Space and the arrows scroll it.
  dialog.tabIndex = -1;
  dialog.focus();
  dialog.onkeydown = ({ key, target }) => {
    if (["?", "q"].includes(key) || (key === "Enter" && target === dialog)) dialog.close();
    else dialog.scrollBy(0, { j: 48, k: -48 }[key] ?? 0);
  };
}

// However the box is left, the note is kept.
function openNote(text, typed, save) {
  const box = make("textarea", {
    rows: 3,
    autofocus: "",
    "aria-label": "Your note on this row",
    dir: "auto",
  });
  box.value = text;
  const note = () => box.value.replace(/\p{Cs}/gu, "\ufffd").trim();
  const done = () => {
    dialog.close();
    save(note());
  };
  box.oninput = () => typed(note());
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    done();
  };
  const dialog = openDialog(
    "",
    "Your note on this row",
    box,
    make("button.chief", { onclick: done }, keyCap("Enter"), "Save the note"),
  );
  dialog.oncancel = dialog.querySelector("h2 button").onclick = done;
}

function openList(session, go) {
  const filters = {
    all: () => true,
    unmarked: (entry) => !entry.mark,
    flagged: (entry) => entry.flagged,
    noted: (entry) => entry.note,
  };
  const names = Object.keys(filters);
  const [tabs, list] = [
    make("div.buttons", { role: "group", "aria-label": "Show" }),
    make("div.rows"),
  ];
  const number = make("input", {
    type: "number",
    min: 1,
    max: session.rows.length,
    placeholder: "Row number",
    "aria-label": "Go to a row's number",
  });
  let showing = "all";

  const choose = (at) => {
    dialog.close();
    go(at);
  };
  const line = (at) => {
    const { panes } = session.rows[at];
    const entry = session.entryOf(session.rows[at]);
    const said = panes.filter((each) =>
      ["question", "conversation", "response"].includes(each.kind),
    );
    const start = said
      .map((each) => worded(each.turns?.findLast((turn) => turn.role === "user")?.content ?? each.content ?? "").slice(0, 100))
      .join(" → ");
    const given = answersAs("inWords", session.sheet.rubrics[session.rows[at].part].criteria, entry) || "no mark";
    const signs = `${entry.flagged ? " ⚑ flagged" : ""}${entry.note ? " ✎ noted" : ""}`;
    return make(
      "button",
      { onclick: () => choose(at), "data-at": at },
      make("b", `${at + 1} `),
      make("span.badge", given + signs),
      make("small", start),
    );
  };
  const fill = (which, around) => {
    showing = which;
    const found = session.rows.flatMap((row, at) =>
      filters[which](session.entryOf(row)) ? at : [],
    );
    const first = Math.floor(Math.max(0, found.indexOf(around)) / LISTED) * LISTED;
    const turn = (label, to) =>
      to in found && make("button", { onclick: () => fill(which, found[to]) }, label);
    const tab = (name) =>
      make(
        "button",
        { onclick: () => fill(name, session.at), "aria-pressed": name === which },
        name,
        name === which && ` (${figure(found.length)})`,
      );
    tabs.replaceChildren(...names.map(tab), number);
    const lines = [
      turn("Earlier rows", first - 1),
      ...found.slice(first, first + LISTED).map(line),
      turn("Later rows", first + LISTED),
    ];
    list.replaceChildren(...(found.length ? lines.filter(Boolean) : ["No such rows."]));
    (
      list.querySelector(`[data-at="${around}"]`) ??
      list.querySelector("button") ??
      tabs.children[names.indexOf(which)]
    ).focus();
  };

  const dialog = openDialog("", "My rows", tabs, list);
  dialog.onkeydown = (event) => {
    const { key, target } = event;
    const sideways = { ArrowLeft: names.length - 1, ArrowRight: 1 }[key];
    if (target === number) {
      if (key !== "Enter" || !number.value || !number.reportValidity()) return;
      choose(number.valueAsNumber - 1);
    } else if (/^\d$/.test(key)) return number.focus();
    else if (sideways) fill(names[(names.indexOf(showing) + sideways) % names.length], session.at);
    else if (["ArrowDown", "j"].includes(key)) target.nextElementSibling?.focus();
    else if (["ArrowUp", "k"].includes(key)) target.previousElementSibling?.focus();
    else if (["l", "q"].includes(key)) dialog.close();
    else return;
    event.preventDefault();
  };
  fill("all", Math.min(session.at, session.rows.length - 1));
}
