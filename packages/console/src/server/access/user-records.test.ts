import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { hashToken, nameKey } from "./stored-user.js";
import { ROLES } from "./user.js";
import { MAX_HISTORY, mergeRecords, recordChanges, usersOf } from "./user-records.js";

const userOf = (name, token, more = {}) => ({
  ...{ name, role: "admin", robots: null, expiresAtMs: null, tokenSha256: hashToken(token) },
  ...more,
});
const merge = (a, b, onConflict?) => mergeRecords(a, b.values(), onConflict);
const ana = userOf("ana", "first");
const base = recordChanges(new Map(), [ana]);

test("whatever is changed, merged and restored, receivers agree in the end, and no link that was ended returns", () => {
  const [at, name] = [fc.nat(2), fc.constantFrom("ana", "ANA", "ben")];
  const step = fc.oneof(
    fc.record({ type: fc.constantFrom("add", "remove", "edit"), at, name, role: fc.constantFrom(...ROLES) }),
    fc.record({ type: fc.constantFrom("merge", "merge", "restore"), at, from: fc.nat() }),
  );
  const property = fc.property(fc.array(step, { maxLength: 40, size: "max" }), (steps) => {
    // Each copy has the tokens that it has been told are ended.
    const copies = [0, 1, 2].map(() => ({ records: new Map(), ended: [] }));
    const backups = [...copies];
    for (const [i, { type, at, name, role, from }] of steps.entries()) {
      const { records, ended } = copies[at];
      if (type === "restore") copies[at] = backups[from % backups.length];
      else if (type === "merge") {
        const other = backups[from % backups.length];
        expect(merge(records, other.records)).toEqual(merge(other.records, records));
        copies[at] = { records: merge(records, other.records), ended: [...new Set([...ended, ...other.ended])] };
      } else {
        const old = records.get(nameKey(name))?.user;
        const next = { add: userOf(name, `${i}`, { role }), edit: old && { ...old, role } }[type];
        const users = [...usersOf(records).filter((user) => user !== old), ...(next ? [next] : [])];
        const ends = old && type !== "edit" ? [old.tokenSha256] : [];
        copies[at] = { records: recordChanges(records, users), ended: [...ended, ...ends] };
        expect(new Set(usersOf(copies[at].records))).toEqual(new Set(users));
        expect(merge(copies[at].records, records)).toEqual(copies[at].records);
      }
      for (const user of usersOf(copies[at].records)) expect(copies[at].ended).not.toContain(user.tokenSha256);
      backups.push(copies[at]);
    }
    const bucket = backups.reduce((all, { records }) => merge(all, records), new Map());
    for (const { records, ended } of backups) {
      expect(merge(records, bucket)).toEqual(bucket);
      for (const user of usersOf(bucket)) expect(ended).not.toContain(user.tokenSha256);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  ["a removal and an edit", [], [{ ...ana, role: "driver" }], []],
  ["a removal and a new link", [], [userOf("ana", "second")], []],
  ["two new links", [userOf("ana", "second")], [userOf("Ana", "third")], []],
  [
    "a new link and an edit",
    [userOf("ana", "second")],
    [{ ...ana, role: "viewer" }],
    [userOf("ana", "second", { role: "viewer" })],
  ],
  [
    "two edits",
    [{ ...ana, role: "driver", robots: ["a", "b"] }],
    [{ ...ana, robots: ["b", "c"], expiresAtMs: 5 }],
    [{ ...ana, role: "driver", robots: ["b"], expiresAtMs: 5 }],
  ],
])("of %s at once, the safer outcome wins, and is reported", (_, here, there, outcome) => {
  const onConflict = vi.fn();
  expect(usersOf(merge(recordChanges(base, here), recordChanges(base, there), onConflict))).toEqual(outcome);
  expect(onConflict.mock.calls).toEqual([[expect.stringContaining("in two places at once")]]);
});

test("a removed link that is pasted back into the file is refused", () => {
  const onConflict = vi.fn();
  expect(usersOf(recordChanges(recordChanges(base, []), [ana], onConflict))).toEqual([]);
  expect(onConflict.mock.calls).toEqual([[expect.stringContaining("a link that was removed")]]);
});

test("a name whose history is full stays removed", () => {
  const history = Array.from({ length: MAX_HISTORY - 1 }, (_, i) => `${i}`.padStart(16, "0"));
  const full = recordChanges(mergeRecords(new Map(), [{ name: "ana", user: null, history }]), [ana]);
  const later = merge(recordChanges(full, [userOf("ana", "second")]), base);
  expect([usersOf(later), later.get(nameKey("ana")).history.length]).toEqual([[], MAX_HISTORY]);
});
