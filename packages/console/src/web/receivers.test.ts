import { expect, test } from "vitest";
import { peersOf } from "./receivers.js";

test.each([
  ["https://north.example/", "https://south.example/", true],
  ["https://north.example/", "https://localhost.example/", true],
  ["https://base.example/north/", "https://base.example/south/", true],
  ["http://127.0.0.1:8600/", "https://south.example/", true],
  ["http://localhost:8600/", "http://127.0.0.1:8601/", true],
  ["http://127.0.0.1:8600/", "http://127.0.0.1:8600/", false],
  ["https://north.example/", "http://127.0.0.1:8600/", false],
  ["https://north.example/", "https://localhost/", false],
  ["https://north.example/", "http://[::1]:8600/", false],
  ["https://north.example/", new URL("http://[::ffff:127.0.0.1]:8600/").href, false],
])("a page at %s links to a console at %s: %s", (ownUrl, consoleUrl, linked) => {
  const peers = peersOf({ oldAfterMs: 1500, receivers: [{ name: "south", consoleUrl, asOfMs: 0 }] }, 0, ownUrl);
  expect(peers.get("south").consoleUrl).toBe(linked ? consoleUrl : null);
});
