// The stored shape of a verdict, as in sheets/codec.py. No other script knows it.
"use strict";

// Each answer, by its criterion's name.
function answersOf({ by_criterion, mark, slips }) {
  const plain = Object.entries({ mark, slips }).filter(([, value]) => value?.length);
  return new Map(by_criterion ? Object.entries(by_criterion) : plain);
}

// The entry with one answer given, or taken back by `undefined`.
function answered(entry, { criteria }, step, value) {
  const answers = answersOf(entry);
  answers.set(step.name, kindOf(step).giving(answers, step, value));
  const given = criteria.map((each) => [each.name, answers.get(each.name)]).filter(([, v]) => v);
  const isWhole = (each) => answers.get(each.name) && kindOf(each).isWhole(answers.get(each.name));
  const mark = criteria.every(isWhole) ? kindOf(criteria[0]).summary(given[0][1]) : null;
  if (!criteria[0].title) return { ...entry, mark, slips: answers.get("slips") };
  return { ...entry, mark, by_criterion: given.length ? Object.fromEntries(given) : null };
}

// The fields that hold an entry's answers.
const saidIn = ({ mark, slips, by_criterion }) => ({
  mark,
  slips: slips?.length && slips,
  by_criterion,
});
