// A reader's history, kept in the browser. It is only ever added to, so no tab can undo another.
// It is in IndexedDB because localStorage reaches the disk up to a minute late.
"use strict";

const STORE = `blindmark ${document.documentElement.dataset.store}`;
const PATIENCE = 5000; // ms

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = (event) => reject(event.target.error);
  });

// Begun here, so that it opens while the rows are still being parsed. Null if it is refused.
const database = new Promise((resolve, reject) => {
  const request = indexedDB.open(STORE);
  request.onupgradeneeded = () => request.result.createObjectStore("log", { autoIncrement: true });
  outcome(request).then(resolve, reject);
  addEventListener("load", () => setTimeout(reject, PATIENCE));
}).catch(() => null);

const idOf = (e) => `${e.token} ${e.at} ${e.mark ?? ""} ${e.note ?? ""} ${Boolean(e.flagged)}`;

// A record is {handedIn: batch}, or an entry, as in sheets/rows.py, with the one it was made `on`.
class Log {
  entries = [];
  rows = new Map();
  handIns = new Set();
  // The ids of the entries in the files saved here.
  filed = new Set();
  // What the browser has yet to confirm, and whether it refused the latest write.
  unsaved = new Set();
  failing = false;
  onchange = () => {};
  #held = new Map();
  #issued;
  #read = 0;
  #tabs = new BroadcastChannel(STORE);

  constructor(sheet, database) {
    this.database = database;
    this.placeKey = `place ${sheet.batch}`;
    const lasts = new Map(sheet.entries.map((entry) => [idOf(entry), entry]));
    for (const entry of sheet.entries.filter((each) => lasts.get(idOf(each)) === each)) {
      this.#hold({ ...entry, on: this.rows.get(entry.token)?.entries.at(-1) ?? null });
    }
    this.#issued = new Set(lasts.keys());
    this.#tabs.onmessage = () => this.catchUp();
  }

  has(entry) {
    return this.#held.has(idOf(entry));
  }

  wasIssued(entry) {
    return this.#issued.has(idOf(entry));
  }

  // Whether any entry is in this browser alone.
  get unfiled() {
    const alone = (entry) => !this.wasIssued(entry) && !this.filed.has(idOf(entry));
    return this.entries.findLast(alone) !== undefined;
  }

  #hold({ on, ...entry }) {
    if (entry.handedIn) return void this.handIns.add(entry.handedIn);
    if (this.has(entry)) return this.#held.get(idOf(entry));
    if (!this.rows.has(entry.token)) this.rows.set(entry.token, new RowHistory());
    this.rows.get(entry.token).add(entry, on && this.#hold(on));
    this.entries.push(entry);
    this.#held.set(idOf(entry), entry);
    return entry;
  }

  // Keep one value beside the log. Should that fail, the next write does too, and says so.
  async put(key, value) {
    try {
      const transaction = this.database.transaction("log", "readwrite", { durability: "strict" });
      transaction.objectStore("log").put(value, key);
      transaction.commit();
      await outcome(transaction);
      this.#tabs.postMessage(null);
    } catch {}
  }

  file(entries) {
    entries.forEach((entry) => this.filed.add(idOf(entry)));
    this.put("filed", this.filed);
  }

  // Take in what earlier sittings and other tabs have saved. Gives the token of the row last seen,
  // and any note that was being typed.
  async catchUp() {
    try {
      const store = this.database.transaction("log").objectStore("log");
      const since = IDBKeyRange.bound(this.#read, Infinity, true);
      const asked = [store.getAll(since), store.getAllKeys(since)];
      asked.push(...[this.placeKey, "draft", "filed"].map((key) => store.get(key)));
      const [records, keys, place, draft, filed] = await Promise.all(asked.map(outcome));
      filed?.forEach((id) => this.filed.add(id));
      const before = this.entries.length + this.handIns.size;
      records.forEach((record) => this.#hold(record));
      this.#read = Math.max(this.#read, keys.at(-1) ?? 0);
      if (this.entries.length + this.handIns.size > before) this.onchange();
      return { place, draft };
    } catch {
      return {}; // the next write fails too, and says so
    }
  }

  // The records count at once. Any that the browser refuses are tried again with the next.
  async add(records, place) {
    for (const record of records) {
      this.#hold(record);
      this.unsaved.add(record);
    }
    const writing = this.failing ? [...this.unsaved] : records;
    const wasFailing = this.failing;
    try {
      const transaction = this.database.transaction("log", "readwrite", { durability: "strict" });
      const store = transaction.objectStore("log");
      writing.forEach((record) => store.add(record));
      store.put(place, this.placeKey);
      transaction.commit();
      await outcome(transaction);
      writing.forEach((record) => this.unsaved.delete(record));
      this.failing &&= this.unsaved.size > 0;
      if (writing.length) this.#tabs.postMessage(null);
    } catch {
      this.failing = true;
    }
    if (this.failing !== wasFailing) this.onchange();
  }
}
