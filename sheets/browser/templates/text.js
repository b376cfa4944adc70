// Building the page. Outside text only ever becomes a text node.
"use strict";

// What would reorder or hide the text around it, as in blindmark/text.py.
const ACTIVE = /[\0-\x08\v-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;
// A longer text is laid out only where it is read, and is never Markdown.
const WHOLE = 30000;

const byId = (id) => document.getElementById(id);
const figure = (n) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");
const count = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
const capital = (text) => text.slice(0, 1).toUpperCase() + text.slice(1);

function inert(text) {
  const spell = (found) => `<U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return text.replaceAll("\r\n", "\n").replace(ACTIVE, spell);
}

// make("p.note", {id: "x", onclick: go}, "text", child). What is false or empty is left out.
function make(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const part of parts.flat().filter(Boolean)) {
    if (typeof part === "string") element.append(...illustrated(inert(part)));
    else if (part instanceof Node) element.append(part);
    else {
      for (const [key, value] of Object.entries(part)) {
        if (key.startsWith("on")) element[key] = value;
        else element.setAttribute(key, value);
      }
    }
  }
  return element;
}

const keyCap = (key) => key && make("kbd", { "aria-hidden": true }, key);

function verbatim(text) {
  if (text.length <= WHOLE) return make("div.text", text);
  const pieces = [];
  for (let start = 0; start < text.length;) {
    let piece = text.slice(start, start + WHOLE / 3);
    const cut = [piece.lastIndexOf("\n"), piece.lastIndexOf(" ")].find((at) => at > WHOLE / 6);
    if (start + piece.length < text.length) {
      piece = cut ? piece.slice(0, cut + 1) : piece.replace(/[\ud800-\udbff]$/, "");
    }
    pieces.push(make("div.text.piece", piece));
    start += piece.length;
  }
  return make("div", pieces);
}
