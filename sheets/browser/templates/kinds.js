// How each kind of criterion is answered on the page, as in marker/widgets.py.
"use strict";

// A button for each option, which answers and goes on.
const CHOICE = {
  hint: "",
  // Whether the answer is built up press by press, and then given with Enter.
  gathers: false,
  pressed: (given, name, offered) => name,
  summary: (value) => value,
  inWords: (value) => value,
  inBrief: (value) => value,
  // What stands under the options.
  below: (criterion) => null,
};

const SCALE = {
  ...CHOICE,
  below: ({ options }) =>
    make(
      "p.ends",
      [0, -1].map((at) => make("span", options.at(at).help)),
    ),
};

const TICKS = {
  ...CHOICE,
  hint: "Tick any that apply.",
  gathers: true,
  pressed: (given = [], name, offered) =>
    [...new Set(offered)].filter((each) => given.includes(each) !== (each === name)),
  summary: (value) => (value.length ? "some" : "none"),
  inWords: (value) => value.join("; ") || "none",
  inBrief: (value) => (value.length ? count(value.length, "tick") : "none"),
};

const KINDS = { choice: CHOICE, scale: SCALE, ticks: TICKS, "side facts": TICKS };
const kindOf = (criterion) => KINDS[criterion?.kind] ?? CHOICE;

// An entry's answers to these criteria, each in one of its kind's forms.
function answersAs(form, criteria, entry) {
  const answers = answersOf(entry);
  const given = criteria.filter(({ name }) => answers.has(name));
  return given.map((each) => kindOf(each)[form](answers.get(each.name))).join(" · ");
}

// The options of the criteria that need no answer. They have letters, and are live throughout.
function lettered(row, rubric) {
  const of = (criterion) => (row.options[criterion.name] ?? []).map((name) => [criterion, name]);
  return rubric?.optional.flatMap(of) ?? [];
}
