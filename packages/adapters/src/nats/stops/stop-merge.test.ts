import fc from "fast-check";
import { expect, test } from "vitest";
import { NO_STOP, type StopEntry, StopHistory, stopEntry } from "./stop-merge.js";

const id = (n: number) => n.toString(16).padStart(16, "0");
const [X, Y, Z] = [id(1), id(2), id(3)];
const entry = (stop: string | null, ...ended: string[]): StopEntry => ({ ...NO_STOP, stop, ended });

function history(...ids: string[]) {
  const made = new StopHistory();
  for (const each of ids) made.hold(each);
  return made;
}

test("a stop that was given in knowledge of the entry's replaces it", () => {
  expect(history(X, Y).merge(entry(X))).toEqual({ type: "write", entry: entry(Y, X) });
});

test("a receiver that was away follows the entry, whether its stop was replaced or released", () => {
  expect(history(X).merge(entry(Y, X))).toEqual({ type: "follow" });
  expect(history(X).merge(entry(null, X))).toEqual({ type: "follow" });
});

test("two stops that did not know of each other call for a third", () => {
  expect(history(X).merge(entry(Y))).toEqual({ type: "renew" });
  expect(history(X, Y, Z).merge(entry(Y))).toEqual({ type: "write", entry: entry(Z, X, Y) });
});

test("a release clears its own stop and no other", () => {
  const released = history();
  released.release(X, ["key"]);
  expect(released.merge(entry(X))).toEqual({ type: "write", entry: { ...entry(null, X), releasedBy: ["key"] } });
  expect(released.merge(entry(Y))).toEqual({ type: "write", entry: entry(Y, X) });
});

test("in any order of events, receivers agree in the end, and a stop ends only by a release that knew of it", () => {
  const step = fc.tuple(fc.constantFrom("stop", "release", "merge", "merge", "restart"), fc.nat(2));
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    const receivers = [history(), history(), history()];
    let shared = NO_STOP;
    /** By stop, those that it stands for. */
    const covers = new Map<string, Set<string>>();
    const unreleased = new Set<string>();
    const give = (at: StopHistory, ...known: (string | null | undefined)[]) => {
      const fresh = id(covers.size + 1);
      covers.set(fresh, new Set([fresh, ...known.flatMap((each) => [...(covers.get(each!) ?? [])])]));
      at.hold(fresh);
      return fresh;
    };
    const merge = (index: number) => {
      const at = receivers[index]!;
      const result = at.merge(shared);
      if (result.type === "write") shared = stopEntry.parse(result.entry);
      else if (result.type === "renew") {
        const { held } = at;
        at.hold(shared.stop!);
        give(at, held, shared.stop);
      } else if (shared.stop !== null) at.hold(shared.stop);
      else if (at.held !== undefined) at.release(at.held, []);
    };
    for (const [kind, index] of steps) {
      const at = receivers[index]!;
      if (kind === "merge") merge(index);
      else if (kind === "stop") unreleased.add(give(at, at.held));
      else if (kind === "restart") receivers[index] = at.held ? history(at.held) : history();
      else if (at.held !== undefined) {
        for (const each of covers.get(at.held)!) unreleased.delete(each);
        at.release(at.held, []);
      }
    }
    for (let round = 0; round < 4; round++) for (const index of [0, 0, 1, 1, 2, 2]) merge(index);
    expect(receivers.map(({ held }) => held ?? null)).toEqual(Array(3).fill(shared.stop));
    for (const each of unreleased) expect([...(covers.get(shared.stop!) ?? [])]).toContain(each);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
