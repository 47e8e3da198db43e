import { expect, test, vi } from "vitest";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { readAddress, writeAddress } from "./address-file.js";

vi.mock("node:os", async (original) => ({
  ...(await original<object>()),
  networkInterfaces: () => ({ eth0: ["10.0.0.1", "10.0.0.2"].map((address) => ({ address, family: "IPv4" })) }),
}));

test.each([
  ["127.0.0.1", true, "10.0.0.1"],
  ["192.0.2.9", true, "10.0.0.1"],
  ["10.0.0.2", true, "10.0.0.2"],
  ["base.example", true, "base.example"],
  ["127.0.0.1", false, "127.0.0.1"],
])("a console that started at %s, on every interface: %s, is now at %s", (then, anyInterface, now) => {
  const stateDir = scratchFolder({});
  writeAddress(stateDir, { url: `https://${then}:8600/`, anyInterface });
  expect(readAddress(stateDir).url).toBe(`https://${now}:8600/`);
});
