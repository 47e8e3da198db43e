import { expect, onTestFinished, test, vi } from "vitest";
import { Stored } from "./stored.js";

test("what a tab keeps for one console is not read by another on the same origin", () => {
  const items = new Map();
  vi.stubGlobal("window", { sessionStorage: { getItem: (key) => items.get(key), setItem: items.set.bind(items) } });
  onTestFinished(() => void vi.unstubAllGlobals());
  const stopsAt = (path) => {
    vi.stubGlobal("document", { baseURI: `https://ops.example${path}` });
    return new Stored("session", "stops", []);
  };
  stopsAt("/north/#token=a").set([null]);
  expect(["/north/", "/south/", "/"].map((path) => stopsAt(path).value)).toEqual([[null], [], []]);
});
