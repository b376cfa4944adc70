// A long scale, as in marker/widgets.py: a slider beside a box for its number.
"use strict";

const endsOf = ({ options }) => [0, -1].map((at) => Number(options.at(at).name));

function isOnScale(value, criterion) {
  const [lowest, highest] = endsOf(criterion);
  return /^(0|[1-9]\d*)$/.test(value) && lowest <= value && value <= highest;
}

// It has no handle until the reader gives it one, so that no starting point sways them.
function slider(criterion, given = "") {
  const [min, max] = endsOf(criterion);
  const label = inert(criterion.name);
  const track = make("input", { type: "range", min, max, "aria-label": label });
  const box = make("input", { id: "number", inputmode: "numeric", autocomplete: "off", "aria-label": label });
  // Whether a further digit goes on the end of the number, or starts another.
  let typing = false;
  const show = (number, typed = false) => {
    [box.value, typing] = [number, typed];
    const isSet = isOnScale(box.value, criterion);
    track.classList.toggle("unset", !isSet);
    if (isSet) track.value = number;
  };
  const slide = (way) => {
    const step = way * Math.max(1, Math.floor((max - min) / 20));
    const next = box.value ? Number(box.value) + step : Math.floor((min + max) / 2);
    show(Math.max(min, Math.min(next || 0, max)));
  };
  track.oninput = track.onclick = () => show(track.value);
  box.oninput = () => show(box.value.trim(), true);
  box.onfocus = () => box.select();
  // Whether a key is the slider's. Nothing is saved before Enter, so one that repeats is taken.
  box.hears = (event) => {
    const { key, target } = event;
    const edits = /^(\d|Backspace)$/.test(key);
    if (target === box && edits) return true;
    if ([box, track].includes(target) && key.startsWith("Arrow")) return true;
    if (key === "Backspace") show(box.value.slice(0, -1), true);
    else if (edits) show(((typing ? box.value : "") + key).slice(0, 4), true);
    else if (/^[-+=]$/.test(key)) slide(key === "-" ? -1 : 1);
    else return false;
    event.preventDefault();
    return true;
  };
  show(given);
  return [make("div.track", `${min}`, track, `${max}`), box];
}
