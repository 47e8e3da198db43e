import { lookup } from "node:dns/promises";
import { join } from "node:path";
import { parseAddress } from "@emberlink/config";
import { beforeEach, expect, test, vi } from "vitest";
import { startRelay } from "../../../../link/src/relay/testing/start-relay.js";
import { eventually, KEY, silentAddress, startPair, startRobot } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { checkLines } from "../report.js";
import { gradeCapacity, gradeDatagram, gradeLoss, gradeRoundTrip } from "./grades.js";
import { checkOperatorLink } from "./operator-link.js";
import { checkRobotLink } from "./robot-link.js";
import { keyFile, keyLine, run } from "./testing/run.js";

vi.mock("node:dns/promises");

// No query leaves the process.
beforeEach(() => {
  vi.mocked(lookup).mockImplementation(async (host, options) => {
    if (host === "typo.test") throw Object.assign(new Error("ENOTFOUND"), { code: "ENOTFOUND" });
    const found = { address: host === "relay.test" ? "127.0.0.1" : host, family: host.includes(":") ? 6 : 4 };
    return options?.all ? [found] : found;
  });
});

test("a relay with no receiver, a name that does not resolve, and a key that all may read", async () => {
  const { server } = await startRelay({ rover: KEY });
  const alone = await run(checkRobotLink, { relay: { ...parseAddress(server.address), host: "relay.test" } });
  expect(alone.of("lookup").finding).toBe("relay.test is 127.0.0.1");
  expect(alone.of("peer")).toMatchObject({ status: "fail", remedy: expect.stringContaining("emberlink recv --relay") });
  const { checks } = await run(checkRobotLink, { to: [{ host: "typo.test", port: 9 }], key: keyFile(0o644) });
  expect(checks.map(({ status }) => status).join(" ")).toBe("warn fail skip skip skip skip skip");
  expect(checks[1].remedy).toMatch(/spelling/);
});

test("each of several receivers is checked, and named", async () => {
  const to = [8, 9].map((port) => ({ host: "typo.test", port }));
  const peers = (await run(checkRobotLink, { to })).checks.filter(({ check }) => check === "peer");
  expect(peers.map(checkLines)).toEqual([8, 9].map((port) => expect.stringContaining(`typo.test:${port}: not until`)));
});

test("a running receiver is asked on its port, and a handshake to a free one is noticed but gets no response", async () => {
  const { receiver } = await startPair();
  await eventually(() => expect(receiver.status().link).toBe("up"));
  const running = await run(checkOperatorLink, { listen: parseAddress(receiver.address) });
  expect(running.of("port")).toMatchObject({ status: "ok", finding: `recv is running on ${receiver.address}` });
  const keyless = await run(checkOperatorLink, { listen: parseAddress(receiver.address), key: scratchFolder({}) });
  expect(["key", "port"].map((name) => keyless.of(name).status)).toEqual(["fail", "skip"]);

  const { address, release } = await silentAddress();
  const { sender } = await startRobot(address);
  sender.alert("gas");
  await release();
  await eventually(async () => {
    const free = await run(checkOperatorLink, { listen: parseAddress(address) });
    expect(free.of("peer")).toMatchObject({
      status: "ok",
      finding: expect.stringContaining("connects from 127.0.0.1"),
    });
  });
  expect(sender.status()).toMatchObject({ link: "waiting", pendingAlerts: 1 });
});

test("a key folder's faults are found", async () => {
  const folder = scratchFolder({ "ant.key": keyLine(KEY), "bee.key": keyLine(KEY), "cat.key": "?" });
  const { checks } = await run(checkOperatorLink, { key: folder, listen: { host: "127.0.0.1", port: 0 } });
  expect(checks.slice(0, 2)).toMatchObject([
    { status: "warn", finding: expect.stringContaining(join(folder, "cat.key")) },
    { status: "fail", finding: "the robots ant and bee have the same key", remedy: "make a new key for one of them" },
  ]);
});

test.for([
  [gradeDatagram(872, 1280), "ok"],
  [gradeDatagram(872, 920), "ok"],
  [gradeDatagram(undefined, 400), "fail", "400"],
  [gradeCapacity(20, { ladder: "classic" }), "fail", "--ladder wide"],
  [gradeCapacity(20, { ladder: "wide" }), "warn", "--size"],
  [gradeCapacity(100, { ladder: "wide", rung: 36 }), "fail", "--rung"],
  [gradeCapacity(100, { ladder: "wide" }), "ok"],
  [gradeLoss(0.1, ""), "warn", "signal"],
  [gradeRoundTrip(2500, ""), "fail", "budget_ms"],
])("%j is graded %s", ([check, status, remedy]) => {
  expect([check.status, check.remedy]).toEqual([status, remedy && expect.stringContaining(remedy)]);
});
