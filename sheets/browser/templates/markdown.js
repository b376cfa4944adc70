// Draws the parts that sheets/markup.py found in a text. Each is [kind, start, end, ...parts].
"use strict";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const TAGS = {
  paragraph: "p.text",
  heading: "p.text.heading",
  quote: "blockquote.text",
  item: "div.item",
  row: "tr",
  cell: "td",
  pre: "pre",
  strong: "strong",
  em: "em",
  s: "s",
  code: "code",
  lead: "span.lead",
  language: "span.language",
};
const KEYWORDS =
  "and as async await break case catch class const continue def do elif else end except export " +
  "false finally fn for from func function if impl import in is lambda let new nil none not null " +
  "or private public raise return select static struct switch then throw true try type var void " +
  "where while with yield";
const TOKENS = new RegExp(
  String.raw`(?<comment>(?<!\S)(?:#(?!\w)|//|--\s).*)|(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')` +
    String.raw`|(?<number>\b\d[\w.]*)|(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
  "gi",
);

// The text, with each match of `pattern` replaced by what `dress` makes of it.
function dressed(text, pattern, dress) {
  const parts = [];
  let start = 0;
  for (const found of text.matchAll(pattern)) {
    parts.push(text.slice(start, found.index), dress(found));
    start = found.index + found[0].length;
  }
  return [...parts, text.slice(start)];
}

function highlighted(code) {
  const kindOf = ({ groups }) => Object.keys(groups).find((kind) => groups[kind]);
  return dressed(code, TOKENS, (found) => make(`span.${kindOf(found)}`, found[0]));
}

function formula([tag, attributes, ...children]) {
  const element = document.createElementNS(MATHML, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.map((each) => (each.map ? formula(each) : inert(each))));
  return element;
}

// Whatever holds characters of the text has their place in it, in code points, as `data-start`
// and `data-end`.
function markdown(text, blocks) {
  const letters = [...text];
  const draw = ([kind, start, end, ...parts], within) => {
    const place = { "data-start": start, "data-end": end };
    if (kind === "maths" && parts.length) return make("span.maths", place, formula(parts[0]));
    const tag = TAGS[kind] ?? "span";
    if (!parts.length) {
      const said = letters.slice(start, end).join("").replace(/\r$/, "");
      return make(tag, place, within === "pre" && kind === "text" ? highlighted(said) : said);
    }
    const drawn = parts.map((part) => draw(part, kind));
    if (kind === "table") return make("div.wide", { dir: "auto", tabindex: 0 }, make("table", drawn));
    return make(tag, kind === "item" && { dir: "auto" }, drawn);
  };
  return make("div.markdown", blocks.map(draw));
}
