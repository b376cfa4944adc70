// The file of saved marks, as marks_file.py reads it.
"use strict";

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = n & 1 ? 0xedb88320 ^ (n >>> 1) : n >>> 1;
  return n;
});

function crc32(text) {
  const bytes = new TextEncoder().encode(text);
  let crc = -1;
  for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

// Gives the file's name.
function saveMarks({ sheet, log, handedIn, ends }) {
  // It holds the marks of rows that have left the sheet, too. Each row's last is the one shown.
  const entries = [...log.entries].sort((a, b) => ends.has(a) - ends.has(b));
  const places = new Map(entries.map((entry, place) => [entry, place]));
  const batches = [...log.handIns].filter((batch) => batch < sheet.batch);
  const marks = {
    study: sheet.study,
    reader: sheet.reader,
    batch: sheet.batch,
    handed_in: handedIn ? sheet.batch : Math.max(0, ...batches),
    entries,
    after: entries.map((entry) => places.get(log.rows.get(entry.token).on.get(entry)) ?? -1),
  };
  const file = { blindmark_marks: sheet.format, check: crc32(JSON.stringify(marks)), marks };
  const blob = new Blob([JSON.stringify(file)], { type: "application/octet-stream" });
  make("a", { href: URL.createObjectURL(blob), download: sheet.saves_as }).click();
  log.file(entries);
  return sheet.saves_as;
}

// Throws an Error whose message is for the reader.
async function readMarks(file, sheet) {
  const saved = await file
    .text()
    .then(JSON.parse)
    .catch(() => null);
  const marks = saved?.marks;
  if (saved?.blindmark_marks > sheet.format) throw new Error("A newer kind of sheet saved it.");
  if (!saved?.blindmark_marks || !marks)
    throw new Error("It is not a file of marks, or is damaged.");
  if (crc32(JSON.stringify(marks)) !== saved.check) {
    throw new Error("It was changed or damaged after it was saved.");
  }
  if (marks.study !== sheet.study) throw new Error("It is from another study's sheet.");
  if (marks.reader !== sheet.reader) throw new Error("It is from another reader's sheet.");
  if (marks.batch > sheet.batch)
    throw new Error("It is from a newer issue of this sheet: open that.");
  return marks;
}
