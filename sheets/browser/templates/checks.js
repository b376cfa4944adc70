// A checklist, as in rubric/checklist.py. Each of a row's checks is a step of its own.
"use strict";

KINDS.checklist = {
  ...CHOICE,
  place: "criteria",
  steps: (criterion, texts = []) =>
    texts.map((text, at) => ({ ...criterion, kind: "check", title: `${at + 1}`, at, texts })),
  uses: (value) => [value].flat().filter(Boolean),
  isWhole: (value) => value.every(Boolean),
  summary: () => "answered",
  inWords: (value) => KINDS.checklist.inBrief(value),
  inBrief: (value) =>
    value.every(Boolean)
      ? `${value.filter((each) => each === "yes").length}/${value.length} yes`
      : `${value.filter(Boolean).length} of ${value.length} done`,
};

KINDS.check = {
  ...CHOICE,
  done: "",
  given: (answers, { name, at }) => answers.get(name)?.[at] || undefined,
  giving(answers, { name, at, texts }, value) {
    const held = texts.map((_, n) => (n === at ? value : answers.get(name)?.[n]) ?? "");
    return held.some(Boolean) ? held : undefined;
  },
  inWords: (value, { at }) => `${value} to check ${at + 1}`,
  above: ({ at, texts }) => pane("check", `Check ${at + 1} of ${texts.length}`, verbatim(texts[at])),
};
