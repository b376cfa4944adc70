// What each key does, as on the marking screen. The footer and the help come from this table.
"use strict";

// `keys` gives each key's action and its argument. `hints` are the footer's words for them, and a
// `spare` one is left to the help on a narrow screen.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const HIGHLIGHT_KEYS = [
  ["← → ↑ ↓", "while highlighting, move by word or line", {}],
  ["Space", "start a selection, which moves then extend; or move with Shift", { " ": ["highlight", "stretch"] }],
  ["Esc", "let go of the selection", { Escape: ["highlight", "close"] }],
  ["o", "an omission: then press its kind", { o: ["highlight", "missing"] }],
  ["d", "remove the highlight under the cursor", { d: ["unhighlight"], Delete: ["unhighlight"], Backspace: ["unhighlight"] }],
  ["Enter", "go on: with no highlight, the row is clean", {}],
  ["[ ]", "back and forward one row, while highlighting", { "[": ["move", -1], "]": ["move", 1] }],
];
const WHILE_HIGHLIGHTING = new Map(HIGHLIGHT_KEYS.flatMap(([, , keys]) => Object.entries(keys)));
const KEYS = [
  ...HIGHLIGHT_KEYS.map(([sign, help]) => ({ sign, help, where: "selecting", keys: {} })),
  {
    sign: "1 2 3 …",
    help: "answer, and go on",
    keys: Object.fromEntries([..."1234567890x"].map((key) => [key, ["answer", key]])),
  },
  {
    sign: "a b c …",
    help: "before you mark, tick a side fact that the response gets wrong",
    where: "slips",
    keys: {},
  },
  { sign: "Enter", help: "go on, once you have set a criterion's ticks", where: "ticks", keys: {} },
  {
    sign: "- + ⌫",
    help: "slide a number down or up, or erase a digit. Enter gives it",
    where: "slider",
    keys: {},
  },
  {
    sign: ", .",
    help: "back and forward one criterion or check",
    where: "criteria",
    keys: { ",": ["criterion", -1], ".": ["criterion", 1] },
  },
  { sign: "u", help: "undo the last answer", hints: ["Undo"], keys: { u: ["undo"] } },
  {
    sign: "← →",
    help: "back and forward one row",
    hints: ["Back", "Next"],
    keys: { ArrowLeft: ["move", -1], ArrowRight: ["move", 1] },
  },
  {
    sign: "s",
    help: "skip to the next row that has no mark",
    hints: ["Skip"],
    keys: { s: ["skip"] },
  },
  { sign: "f", help: "flag this row, to find it again", hints: ["Flag"], keys: { f: ["flag"] } },
  { sign: "n", help: "write a note on this row", hints: ["Note"], keys: { n: ["note"] } },
  { sign: "l", help: "list your rows, and jump to one", hints: ["List"], keys: { l: ["list"] } },
  { sign: "Enter", help: "hand in, once every row has a mark", keys: { Enter: ["enter"] } },
  {
    sign: "↑ ↓ Space",
    help: "scroll; so do j and k. Tab goes to another part",
    keys: { j: ["scroll", 1], k: ["scroll", -1] },
  },
  {
    sign: "p",
    help: "enlarge the row's pictures; so does +",
    where: "pictures",
    keys: { p: ["enlarge"], "+": ["enlarge"] },
  },
  {
    sign: "[ ]",
    help: "back and forward one turn of a conversation; so do { and }",
    keys: { "[": ["turn", -1], "]": ["turn", 1], "{": ["turn", -1], "}": ["turn", 1] },
  },
  {
    sign: "z",
    help: "unfold or fold long results and the system prompt; so does =",
    keys: { z: ["fold"], "=": ["fold"] },
  },
  { sign: "/", help: "find words in this row", hints: ["Find"], spare: true, keys: { "/": ["find"] } },
  {
    sign: "m",
    help: "verbatim text, or rendered Markdown",
    hints: ["Markdown"],
    spare: true,
    keys: { m: ["markdown"], "*": ["markdown"] },
  },
  { sign: "t", help: "light or dark theme", hints: ["Theme"], spare: true, keys: { t: ["theme"] } },
  { sign: "?", help: "this help", hints: ["Help"], keys: { "?": ["help"] } },
  { sign: "q", help: "save your marks as a file, to stop for now", keys: { q: ["save"] } },
];
const BINDINGS = new Map(KEYS.flatMap(({ keys }) => Object.entries(keys)));

// A side fact's letter is live only on a row that lists it.
function bindingFor({ key, shiftKey, target }, { lettered, criterion }) {
  // A button that has the focus keeps its Space.
  if (kindOf(criterion).selects && !(key === " " && target.matches("button"))) {
    if (key in ARROWS) return ["cursor", [...ARROWS[key], shiftKey]];
    if (WHILE_HIGHLIGHTING.has(key)) return WHILE_HIGHLIGHTING.get(key);
  }
  const slip = key.length === 1 ? SLIP_KEYS.indexOf(key) : -1;
  return slip in lettered ? ["slip", slip] : BINDINGS.get(key);
}

function keyButtons(view, lines) {
  return lines.flatMap(({ sign, hints = [], spare, keys }) =>
    hints.map((hint, at) => {
      const [key, [action, value]] = Object.entries(keys)[at];
      return view.button(
        spare ? "spare" : "",
        sign.split(" ")[at],
        action,
        value,
        { "aria-keyshortcuts": key },
        hint,
      );
    }),
  );
}

function keysFor({ criteria }, sheet) {
  const has = {
    slips: sheet.rows.some((row) => lettered(row, sheet.rubrics[row.part]).length),
    pictures: document.querySelector("[id^=picture-]"),
    criteria: criteria.length > 1,
    ...Object.fromEntries(criteria.map((each) => [kindOf(each).place, true])),
  };
  return KEYS.filter(({ where }) => !where || has[where]);
}
