import fc from "fast-check";
import { expect, it } from "vitest";
import { hex } from "../../wire/bytes.js";
import { readContent, writeContent } from "./contents.js";

const batch = { dropped: 2, notices: [{ earlierMs: 3, json: "{}" }] };

// A change to these bytes needs a new kind, or a new version of the wire.
it.each([
  [{ type: "message", serial: 1, tag: "a", json: "1" }, "0101016131"],
  [{ type: "recall", serial: 1 }, "0201"],
  [{ type: "receipt", serial: 1, status: "missed" }, "030100"],
  [{ type: "receipt", serial: 1, status: "delivered" }, "030101"],
  [{ type: "receipt", serial: 1, status: "held" }, "030102"],
  [{ type: "receipt", serial: 1, status: "unread" }, "030103"],
  [{ type: "request", serial: 1, idJson: "7", name: "a", json: "1" }, "04010137016131"],
  [{ type: "answer", serial: 1, json: "1" }, "050131"],
  [{ type: "misses", ...batch }, "060203027b7d"],
  [{ type: "budgets", ...batch }, "070203027b7d"],
  [{ type: "notices", ...batch }, "080203027b7d"],
  [{ type: "controls", version: 1, json: "[]" }, "09015b5d"],
  [{ type: "refusal", name: "a", id: "", reason: "no" }, "0a0161006e6f"],
])("keeps the bytes of $type", (content, expected) => {
  expect([hex(writeContent(content)), readContent(writeContent(content))]).toEqual([expected, content]);
});

it("reads or passes over any message, and never throws", () => {
  fc.assert(
    fc.property(fc.nat(12), fc.uint8Array(), (kind, rest) => {
      const content = readContent(Uint8Array.of(kind, ...rest));
      expect(content === undefined || writeContent(content)[0] === kind).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
