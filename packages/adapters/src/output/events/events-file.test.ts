import { EventEmitter } from "node:events";
import { appendFileSync, readdirSync, readFileSync, renameSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { WakeSignal } from "../../../../link/src/runtime/wake-signal.js";
import { eventually } from "../../../../link/src/testing/ends.js";
import { ofType } from "../../../../link/src/testing/lines.js";
import { scratchFile, scratchFolder } from "../../../../sources/src/testing/files.js";
import { LineFile } from "./line-file.js";
import { writeEvents } from "./write-events.js";

const alert = (id, data = null) => ({ type: "alert", robot: "rover", id, name: "gas", data });
const status = (padding = 0) => ({ type: "status", robot: "rover", padding: "x".repeat(padding) });
const linesOf = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");
const eventsIn = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const idsIn = (path) => ofType(eventsIn(path), "alert").map(({ id }) => id);

/** One run of a receiver that has the alerts `restored` from the last, and whose further events the test chooses. */
function run(path, restored = [], stateDir = undefined) {
  const open = restored.map((id) => ({ ...alert(id), restored: true }));
  const [notifier, queue, warnings] = [new WakeSignal(), [...open], []];
  const receiver = Object.assign(new EventEmitter(), {
    events: () => notifier.follow(() => queue.shift()),
    openAlerts: () => open,
  }).on("warning", ({ message }) => warnings.push(message));
  const done = writeEvents(receiver, path, new AbortController().signal, stateDir);
  const emit = (...events) => {
    queue.push(...events);
    notifier.notify();
  };
  const close = (...events) => {
    emit(...events);
    notifier.close();
    return done;
  };
  return { warnings, emit, close, taken: () => eventually(() => expect(queue).toHaveLength(0)) };
}

function spyOnFile(method) {
  const spy = vi.spyOn(LineFile.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("a new file is its owner's alone", async () => {
  const path = join(scratchFolder(), "events");
  await run(path).close();
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test.each([
  ["half a line", '{"a":1}\n{"type":"sta', '{"a":1}\n'],
  ["half a first line", "{", ""],
  ["zeros", '{"a":1}\n\0\0\0', '{"a":1}\n'],
  ["half a line and zeros", '{"a":1}\n{"ty\0\0\0', '{"a":1}\n'],
  ["a line that lacks only its newline", '{"a":1}', '{"a":1}\n'],
  ["the user's own words", "first run", "first run\n"],
])("after %s, the next event has a line to itself", async (_, before, kept) => {
  const path = scratchFile("events", before);
  const output = run(path);
  await output.close(alert("1"));
  expect(readFileSync(path, "utf8")).toBe(kept + linesOf([alert("1")]));
  expect(output.warnings).toHaveLength(kept.length < before.length ? 1 : 0);
});

test("through a full disk it keeps every alert, counts what it leaves out, and says so", async () => {
  const path = scratchFile("events", "");
  const append = spyOnFile("append").mockResolvedValue({ bytes: 0, error: new Error("no space") });
  const output = run(path);
  output.emit(status());
  await eventually(() => expect(output.warnings).toEqual([expect.stringMatching(/^EVENTS NOT WRITTEN: .*no space/)]));
  const message = { type: "message", robot: "rover", data: "x".repeat(1 << 20) };
  const ids = Array.from({ length: 3000 }, (_, i) => String(i));
  output.emit(status(), status(), ...Array(10).fill(message), ...ids.map((id) => alert(id)), alert("0"));
  await output.taken();
  append.mockRestore();
  await eventually(() => expect(output.warnings[1]).toMatch(/^writing .* again; events that were left out: 4$/));
  await output.close(status());
  expect(idsIn(path)).toEqual(ids);
  expect(eventsIn(path).slice(-3)).toEqual([
    { type: "missed_events", robot: "rover", of: "status", count: 2 },
    { type: "missed_events", robot: "rover", of: "message", count: 2 },
    status(),
  ]);
});

test("a file that is rotated is begun again", async () => {
  const path = join(scratchFolder(), "events");
  const { emit, close } = run(path);
  emit(alert("a"));
  await eventually(() => expect(idsIn(path)).toEqual(["a"]));
  renameSync(path, `${path}.1`);
  await close(alert("b"));
  expect([idsIn(`${path}.1`), idsIn(path)]).toEqual([["a"], ["b"]]);
});

test("a disk that is still full at the end does not hold it up, and what is missing is told", async () => {
  spyOnFile("append").mockResolvedValue({ bytes: 0, error: new Error("no space") });
  const output = run(scratchFile("events", ""));
  await output.close(alert("1"), alert("2"));
  expect(output.warnings.at(-1)).toMatch(/is incomplete: no space; alerts that were not written: 2$/);
});

test("across restarts, with the file cut at any byte by each, it holds every alert once", async () => {
  const path = scratchFile("events", "");
  const runs = fc.array(fc.record({ raised: fc.nat(4), resent: fc.nat(3), cut: fc.nat(300) }), { maxLength: 5 });
  const property = fc.asyncProperty(runs, async (script) => {
    writeFileSync(path, "");
    const stored = [];
    for (const { raised, resent, cut } of script) {
      const [output, again] = [run(path, stored), stored.slice(stored.length - resent)];
      const fresh = Array.from({ length: raised }, () => String(stored.push(String(stored.length)) - 1));
      // An alert's data may quote another that has yet to be written.
      await output.close(...[...again, ...fresh].flatMap((id) => [alert(id, alert(`${Number(id) + 1}`)), status()]));
      truncateSync(path, Math.max(0, statSync(path).size - cut));
    }
    await run(path, stored).close();
    expect(idsIn(path)).toEqual(stored);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a start reads little of a large file, and is right without its checkpoint or with another file's", async () => {
  const [path, stateDir] = [scratchFile("events", ""), scratchFolder()];
  const filler = Array(45).fill(status(999_983));
  await run(path, [], stateDir).close(alert("early"), ...filler, alert("late"));
  const read = spyOnFile("read");
  await run(path, ["early", "unwritten"], stateDir).close(alert("late"));
  expect(read.mock.calls.reduce((sum, [start, end]) => sum + end - start, 0)).toBeLessThan(21 << 20);

  const [checkpoint] = readdirSync(stateDir).map((name) => join(stateDir, name));
  const saved = readFileSync(checkpoint);
  truncateSync(checkpoint, 20);
  await run(path, ["early", "unwritten"], stateDir).close();
  expect(idsIn(path)).toEqual(["early", "late", "unwritten"]);

  writeFileSync(checkpoint, saved);
  writeFileSync(path, linesOf([status(7)]));
  appendFileSync(path, linesOf(filler));
  await run(path, ["early"], stateDir).close();
  expect(idsIn(path)).toEqual(["early"]);
});
