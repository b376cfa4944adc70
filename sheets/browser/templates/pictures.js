// Pictures, which a text names by markers, as in blindmark/text.py. Each has an element of data.
"use strict";

const PICTURE = /(\ufffc[0-9a-f]{64})/;

const dataOf = (marker) => byId(`picture-${marker.slice(1)}`);
const nameOf = (marker) => `[picture ${marker.slice(1, 9)}]`;
const worded = (text) => text.replace(new RegExp(PICTURE, "g"), nameOf);

// The runs of a text, and its pictures. A marker that has none on this sheet stays text.
function illustrated(text) {
  const drawn = (piece, at) => (at % 2 && dataOf(piece) ? picture(piece) : piece);
  return text.split(PICTURE).map(drawn).filter(Boolean);
}

// Every picture gets a frame of the same size, since its own size may tell which model made it.
function picture(marker) {
  const src = dataOf(marker).textContent;
  const image = make("img", { src, alt: nameOf(marker), onerror: refuse });
  const onclick = () => enlarge(image);
  return make("button.picture", { onclick, "aria-label": `Enlarge ${nameOf(marker)}` }, image);
}

// The arrows go through the row's pictures in one place, where small differences show.
function enlarge(first) {
  const all = [...byId("row").querySelectorAll(".picture img")];
  const [image, title] = [make("img"), make("span")];
  const frame = make("div.frame", { tabindex: 0, autofocus: "", onclick: zoom }, image);
  let at = Math.max(0, all.indexOf(first));
  function turn(by) {
    at = (at + by + all.length) % all.length;
    const label = all[at].closest(".pane").querySelector("h2 > span").textContent;
    title.textContent = all.length > 1 ? `${label} (${at + 1} of ${all.length})` : label;
    Object.assign(image, { src: all[at].src, alt: all[at].alt });
  }
  function zoom(event) {
    const [x, y] = event ? [event.offsetX / image.width, event.offsetY / image.height] : [0.5, 0.5];
    frame.classList.toggle("zoomed");
    frame.scrollLeft = x * image.width - frame.clientWidth / 2;
    frame.scrollTop = y * image.height - frame.clientHeight / 2;
  }
  const button = (key, name, onclick) => make("button", { onclick }, keyCap(key), name);
  const turns = [button("←", "Back", () => turn(-1)), button("→", "Next", () => turn(1))];
  const buttons = make("div.buttons", all.length > 1 && turns, button("p", "Zoom", () => zoom()));
  const dialog = openDialog("enlarged", "Picture", frame, buttons);
  dialog.querySelector("h2 > span").replaceWith(title);
  dialog.addEventListener("close", () => byId("row").focus({ preventScroll: true }));
  dialog.onkeydown = (event) => {
    const pans = frame.classList.contains("zoomed");
    const arrows = pans ? {} : { ArrowLeft: () => turn(-1), ArrowRight: () => turn(1) };
    const action = { ...arrows, p: zoom, "+": zoom }[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  turn(0);
}
