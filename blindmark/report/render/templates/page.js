"use strict";
const all = (within, selector) => [...within.querySelectorAll(selector)];
const AT_FIRST = 50, MOST_OPTIONS = 200;
let lastTurn = null;

// A new card can put a mark where Next was, and the second of two quick taps would then give it.
function isSecondTap(event) {
  if (!(lastTurn && event.detail)) return false;
  const apart = Math.hypot(event.clientX - lastTurn.clientX, event.clientY - lastTurn.clientY);
  return apart < 30 && event.timeStamp - lastTurn.timeStamp < 600;
}

function outcome(same, readers) {
  if (readers === 1) return `The one reader so far ${same ? "gave the same" : "gave another"} mark.`;
  if (same === readers) return "Every reader gave the same mark as you.";
  return same ? `${same} of ${readers} readers gave the same mark as you.` : "No reader gave that mark.";
}

function keepTally(deck) {
  const readers = new Map();
  for (const given of all(deck, ".marked dd[data-mark]")) {
    const name = given.previousElementSibling.textContent;
    const [same, both] = readers.get(name) ?? [0, 0];
    readers.set(name, [same + given.classList.contains("yours"), both + 1]);
  }
  const each = [...readers].map(([name, [same, both]]) => `${name} agreed with you on ${same} of ${both}.`);
  const marked = `You have marked ${all(deck, ".marked").length} of ${all(deck, ".card").length}.`;
  deck.querySelector(".tally").textContent = [marked, ...each].join(" ");
}

function offerMarks(marks) {
  const card = marks.closest(".card");
  const reveal = card.querySelector(".reveal");
  const given = all(reveal, "dd[data-mark]");
  marks.hidden = false;
  reveal.hidden = true;
  for (const button of all(marks, "button")) {
    button.addEventListener("click", (event) => {
      if (card.classList.contains("marked") || isSecondTap(event)) return;
      card.classList.add("marked");
      button.setAttribute("aria-pressed", true);
      for (const each of all(marks, "button")) each.setAttribute("aria-disabled", true);
      const same = given.filter((each) => each.dataset.mark === button.dataset.mark);
      for (const each of same) each.classList.add("yours");
      Object.assign(reveal, { hidden: false, open: true });
      const said = reveal.querySelector(".outcome");
      said.textContent = outcome(same.length, given.length);
      keepTally(card.parentElement);
      // As much of the result as fits, from its first line.
      for (const part of [card.parentElement.lastElementChild, said]) part.scrollIntoView({ block: "nearest" });
      said.focus({ preventScroll: true });
    });
  }
}

function dealOneAtATime(turn) {
  const deck = turn.parentElement;
  const cards = all(deck, ".card");
  let at = 0;
  const show = (step) => {
    at = (at + step + cards.length) % cards.length;
    cards.forEach((card, place) => { card.hidden = place !== at; });
    turn.querySelector("output").textContent = `${at + 1} of ${cards.length}`;
  };
  deck.replaceChildren(...cards, ...all(deck, ".tally"), turn);
  turn.hidden = false;
  for (const button of all(turn, "button")) {
    button.addEventListener("click", (event) => {
      lastTurn = event;
      show(Number(button.dataset.step));
      if (deck.getBoundingClientRect().top < 0) deck.scrollIntoView();
      cards[at].focus({ preventScroll: true });
    });
  }
  show(0);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each label and its text: a row's columns of words, or the facts under a quoted answer.
function factsOf(entry, firstHeading) {
  const facts = all(entry, "dd").map((each) => [each.previousElementSibling.textContent, each.textContent]);
  const cells = all(entry, "th, td:not(.n)").map((each) => [each.dataset.label ?? firstHeading, each.textContent]);
  return new Map([...facts, ...cells]);
}

// A menu for each label whose texts are few, and recur.
function menusFor(facts) {
  const labels = new Set(facts.flatMap((each) => [...each.keys()]));
  return [...labels].flatMap((label) => {
    const given = facts.map((each) => each.get(label)).filter(Boolean);
    const texts = [...new Set(given)];
    if (texts.length < 2 || texts.length > Math.min(MOST_OPTIONS, given.length / 2)) return [];
    const options = texts.sort(new Intl.Collator("en", { numeric: true }).compare).map((text) => new Option(text, text));
    return element("select", { name: label, ariaLabel: label }, new Option(`${label}: any`, ""), ...options);
  });
}

function offerSearch(list) {
  const entries = all(list, "tbody tr, .case");
  const firstHeading = list.querySelector("thead th")?.textContent;
  const facts = entries.map((each) => factsOf(each, firstHeading));
  const texts = entries.map((each) => all(each, "th, td, h4, .label, dd, blockquote").map((part) => part.textContent).join(" ").toLowerCase());
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search this list" });
  const menus = menusFor(facts);
  const found = element("output");
  const more = element("button", { type: "button", className: "further" });
  let most = AT_FIRST;
  const show = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = menus.filter((each) => each.value);
    let matches = 0;
    entries.forEach((entry, at) => {
      const fits = words.every((word) => texts[at].includes(word))
        && chosen.every((menu) => facts[at].get(menu.name) === menu.value);
      entry.toggleAttribute("hidden", !fits);
      entry.classList.toggle("later", fits && ++matches > most);
    });
    found.textContent = `${matches.toLocaleString("en")} of ${entries.length.toLocaleString("en")}`;
    more.textContent = `Show more (${(matches - most).toLocaleString("en")} left)`;
    more.hidden = matches <= most;
  };
  list.before(element("div", { className: "sieve", oninput() { most = AT_FIRST; show(); } }, search, ...menus, found));
  list.after(more);
  more.addEventListener("click", () => { most *= 2; show(); });
  list.classList.add("sifted");
  show();
}

// A list is read only once it is unfolded, so that a very long one does not hold up the page.
function offerSearches() {
  for (const list of all(document, ".list:not(.sifted)")) {
    if (!list.closest("details:not([open])")) offerSearch(list);
  }
}

function unfold(hash) {
  document.getElementById(hash.slice(1))?.querySelector(":scope > .fold:has(> summary > h3)")?.setAttribute("open", "");
}

function followInContents(links) {
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (!isIntersecting) continue;
      for (const link of links) link.classList.toggle("here", link.hash === `#${target.id}`);
    }
  }, { rootMargin: "-20% 0px -79% 0px" });
  for (const part of all(document, "main > section, main > header")) watcher.observe(part);
}

all(document, ".marks").forEach(offerMarks);
all(document, ".turn").forEach(dealOneAtATime);
followInContents(all(document, "nav li a"));
unfold(location.hash);
offerSearches();
addEventListener("hashchange", () => unfold(location.hash));
addEventListener("toggle", offerSearches, true);
