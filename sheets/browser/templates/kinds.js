// How each kind of criterion is answered on the page, as in marker/widgets.py.
"use strict";

// A button for each option, which answers and goes on.
const CHOICE = {
  hint: "",
  // The `where` of the keys that only it has.
  place: "",
  // What stands between a step's name and its answer.
  done: " ✓",
  // Whether the answer is built up press by press, and then given with Enter.
  gathers: false,
  // Whether an option is given to words of the response. Each such press is undone by itself.
  selects: false,
  // What goes on from a gathered answer that is empty.
  empty: "None of these",
  pressed: (given, name, offered) => name,
  // The options that an answer uses.
  uses: (value) => [value].flat(),
  offers: (name, { options }) => options.some((option) => option.name === name),
  summary: (value) => value,
  inWords: (value) => value,
  inBrief: (value) => value,
  // What a reader is asked in turn, given the row's options for it.
  steps: (criterion) => [criterion],
  // A step's own answer, and its criterion's once that is given or taken back.
  given: (answers, { name }) => answers.get(name),
  giving: (answers, step, value) => value,
  isWhole: (value) => true,
  // What stands over the options, and under them.
  above: (criterion) => null,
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

const SLIDER = {
  ...CHOICE,
  hint: "Slide, or type a number.",
  place: "slider",
  empty: "Go on",
  offers: isOnScale,
  // What stands in place of the options. Its answer is a draft until Enter.
  control: slider,
  below: ({ options }) => {
    const explained = options.filter(({ help }) => help);
    return make("p.legend", explained.map(({ name, help }) => make("span", make("b", name), ` ${help}`)));
  },
};

const TICKS = {
  ...CHOICE,
  place: "ticks",
  hint: "Tick any that apply.",
  gathers: true,
  pressed: (given = [], name, offered) =>
    [...new Set(offered)].filter((each) => given.includes(each) !== (each === name)),
  summary: (value) => (value.length ? "some" : "none"),
  inWords: (value) => value.join("; ") || "none",
  inBrief: (value) => (value.length ? count(value.length, "tick") : "none"),
};

const HIGHLIGHTS = {
  ...TICKS,
  hint: "Tap a fault’s first and last word (or drag, or ← →), then its kind.",
  place: "selecting",
  selects: true,
  empty: "No faults",
  uses: (value) => value.map((each) => highlightOf(each).kind),
  inWords: () => "the last change",
  inBrief: (value) => (value.length ? count(value.length, "highlight") : "clean"),
};

const KINDS = { highlights: HIGHLIGHTS, choice: CHOICE, scale: SCALE, slider: SLIDER, ticks: TICKS, "side facts": TICKS };
const kindOf = (criterion) => KINDS[criterion?.kind] ?? CHOICE;

// An entry's answers to these criteria, each in one of its kind's forms.
function answersAs(form, criteria, entry) {
  const answers = answersOf(entry);
  const given = criteria.filter((each) => givenTo(each, answers));
  return given.map((each) => kindOf(each)[form](givenTo(each, answers), each)).join(" · ");
}

const givenTo = (step, answers) => kindOf(step).given(answers, step);

const stepsOf = (row, rubric) =>
  rubric?.criteria.flatMap((each) => kindOf(each).steps(each, row.options[each.name])) ?? [];

// The options of the criteria that need no answer. They have letters, and are live throughout.
function lettered(row, rubric) {
  const of = (criterion) => (row.options[criterion.name] ?? []).map((name) => [criterion, name]);
  return rubric?.optional.flatMap(of) ?? [];
}
