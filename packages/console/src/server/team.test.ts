import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createReceiver } from "@emberlink/api";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, startPair, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { BareViewer } from "../testing/bare-viewer.js";
import { buildPage } from "../testing/build-page.js";
import { startScriptedConsole } from "../testing/scripted-console.js";
import { Team } from "../testing/team.js";
import { ACTION_BURST } from "./access/action-limiter.js";
import { MAX_VIEWERS } from "./admission.js";
import { PictureCoder } from "./pictures/picture-coder.js";
import { receiverBackend } from "./receiver-backend.js";
import { REFUSAL_CODES } from "./refusals.js";
import { serveConsole } from "./server.js";

const DRIVEN = { commands: { drive: { budgetMs: 5000, deadmanMs: 100_000, maxPictureAgeMs: "off" } } };

beforeAll(buildPage, 60_000);

const closeCodeOf = async (viewer) => (await once(viewer.socket, "close"))[0];
const cameraOf = (robot) => ({ id: 0, robot, stream: "camera", small: false });

async function serve(receiver) {
  const team = new Team();
  const audited = [];
  receiver.on("audit", (event) => audited.push(event));
  const listen = { host: "127.0.0.1", port: 0 };
  const server = await serveConsole({ backend: receiverBackend(receiver), listen, usersFile: team.usersFile });
  onTestFinished(() => server.close());
  /** Signs a new user in, on a page that confirms every update. */
  const join = async (name, role, limits, ...subscriptions) => {
    const viewer = await BareViewer.watching(await team.add(server.url, name, role, limits), ...subscriptions);
    viewer.socket.on("message", (_, binary) => binary || viewer.send({ type: "got_update", heldMs: 0 }));
    return viewer;
  };
  return { team, server, audited, join, log: () => audited.map(({ user, action }) => `${user} ${action}`) };
}

async function startRover(options = DRIVEN) {
  const pair = await startPair(options);
  const commands = [];
  pair.sender.on("command", ({ data }) => commands.push(data.forward));
  await eventually(() => expect(pair.receiver.commands()).toHaveLength(Object.keys(options.commands).length));
  return { ...pair, commands, ...(await serve(pair.receiver)) };
}

async function startFleet() {
  const keys = { ant: new Uint8Array(32).fill(1), secret: new Uint8Array(32).fill(2) };
  const receiver = await createReceiver({ listen: "127.0.0.1:0", keys });
  onTestFinished(() => receiver.close());
  for (const [name, key] of Object.entries(keys)) {
    const { sender } = await startRobot(receiver.address, { ...DRIVEN, name, key });
    sender.offerFrame(flatFrame(9));
    const alert = sender.alert("gas");
    sender.message("still", { alert, width: 2, height: 1, pixelFormat: "gray", pixels: "AP8=" });
    await eventually(() => expect(receiver.commands(name).length + receiver.openAlerts(name).length).toBe(2));
  }
  return { receiver, ...(await serve(receiver)) };
}

let gesture = 0;
async function drive(viewer) {
  await viewer.catchUp();
  const made = { gesture: ++gesture, madeAtMs: viewer.of("pong").at(-1).hostMs, pictureAgeMaxMs: null };
  viewer.send({ type: "drive", robot: "rover", forward: 1, turn: 0, ...made });
}

async function refusalsOf(viewer) {
  await viewer.catchUp();
  return viewer.of("refusal").map(({ message }) => message);
}

const leaseOf = (viewer) => viewer.of("update").at(-1)?.leases[0];

describe("signing in", () => {
  test("the single token ends with the first user, and does not come back when the last is removed", async () => {
    const team = new Team();
    const { url } = await startScriptedConsole({ usersFile: team.usersFile });
    const owner = await BareViewer.watching(url);
    await owner.catchUp();
    expect(owner.of("hello")[0].user).toEqual({ name: "admin", role: "admin", named: false });

    const [code, link] = await Promise.all([closeCodeOf(owner), team.add(url, "ana", "viewer")]);
    expect(code).toBe(REFUSAL_CODES.named_users);
    const ana = await BareViewer.watching(link);
    await ana.catchUp();
    expect((await Promise.all([closeCodeOf(ana), team.remove("ana")]))[0]).toBe(REFUSAL_CODES.unknown);
    expect(await closeCodeOf(new BareViewer(link))).toBe(REFUSAL_CODES.unknown);
    expect(await closeCodeOf(new BareViewer(url))).toBe(REFUSAL_CODES.named_users);
  });

  test("an open page closes when its link expires", async () => {
    const team = new Team();
    const { url } = await startScriptedConsole({ usersFile: team.usersFile });
    const expiresAtMs = Date.now() + 3_600_000;
    const link = await team.add(url, "ana", "viewer", { expiresAtMs });
    const ana = await BareViewer.watching(link);
    await ana.catchUp();
    vi.useFakeTimers({ toFake: ["Date"], now: expiresAtMs });
    onTestFinished(() => vi.useRealTimers());
    expect(await closeCodeOf(ana)).toBe(REFUSAL_CODES.expired);
    expect(await closeCodeOf(new BareViewer(link))).toBe(REFUSAL_CODES.expired);
  });

  test("a change to one user closes only their pages", async () => {
    const { team, join } = await startRover();
    const [ana, ben] = [await join("ana", "driver"), await join("ben", "driver")];
    await Promise.all([ana.catchUp(), ben.catchUp()]);
    await Promise.all([closeCodeOf(ben), team.change("ben", { role: "viewer" })]);
    expect(await refusalsOf(ana)).toEqual([]);
  });

  test("a page whose network has gone is signed out, and one that only sleeps is not", async () => {
    const { receiver } = await startPair();
    vi.useFakeTimers({ toFake: ["setInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const { team, server, log } = await serve(receiver);
    const [gone, asleep] = [await team.add(server.url, "gone", "driver"), await team.add(server.url, "ben", "viewer")];
    await once(new BareViewer(gone, { autoPong: false }).socket, "message");
    const { socket } = new BareViewer(asleep);
    await once(socket, "message");
    for (let n = 0; n < 8; n++) {
      vi.advanceTimersByTime(5000);
      await once(socket, "ping");
    }
    expect(log()).toEqual(["gone sign_in", "ben sign_in", "gone sign_out"]);
  });

  test("a damaged file keeps the users of a running console, and stops another from starting", async () => {
    const [team, log] = [new Team(), vi.fn()];
    const { url } = await startScriptedConsole({ usersFile: team.usersFile, log });
    const link = await team.add(url, "ana", "viewer");
    await (await BareViewer.watching(link)).catchUp();
    writeFileSync(team.usersFile, "{");
    await eventually(() => expect(log).toHaveBeenCalledWith(expect.stringMatching(/not JSON; keeping/)));
    await (await BareViewer.watching(link)).catchUp();
    expect(await closeCodeOf(new BareViewer(url))).toBe(REFUSAL_CODES.named_users);
    await expect(startScriptedConsole({ usersFile: team.usersFile })).rejects.toThrow("it is not JSON");
  });

  test("in a full console a viewer gives way to a driver, and not to another viewer", async () => {
    const team = new Team();
    const { url } = await startScriptedConsole({ usersFile: team.usersFile });
    const [customers, ana] = [await team.add(url, "customers", "viewer"), await team.add(url, "ana", "driver")];
    const crowd = await Promise.all(Array.from({ length: MAX_VIEWERS }, () => BareViewer.watching(customers)));
    await Promise.all(crowd.map((viewer) => viewer.catchUp()));
    expect(await closeCodeOf(new BareViewer(customers))).toBe(REFUSAL_CODES.full);
    const ousted = Promise.race(crowd.map(closeCodeOf));
    await (await BareViewer.watching(ana)).catchUp();
    expect(await ousted).toBe(REFUSAL_CODES.full);
  });

  test("viewers leave an encoder and the next turn to a driver", async () => {
    const coder = new PictureCoder();
    const shape = { width: 1920, height: 1080, pixelFormat: "yuv420p", depth: false };
    const encoders = Array.from({ length: 8 }, () => coder.openEncoder(shape, true)).filter(Boolean);
    expect(encoders).toHaveLength(6);
    encoders.push(coder.openEncoder(shape));
    await Promise.all(encoders.map((encoder) => encoder.close()));

    const order = [];
    const watchers = Array.from({ length: 1000 }, () => coder.inTurn(async () => void order.push("watcher"), true));
    await Promise.all([...watchers, coder.inTurn(async () => void order.push("driver"))]);
    expect(order.indexOf("driver")).toBeLessThan(500);
    await coder.close();
  });
});

describe("roles", () => {
  test("a viewer can stop the robot, and can do nothing else to it", async () => {
    const { receiver, sender, commands, join, log } = await startRover();
    sender.alert("gas");
    const viewer = await join("vic", "viewer");
    const [key, { entries }] = await eventually(() => {
      const [[key, row]] = viewer.of("update").flatMap(({ alerts }) => alerts.rows);
      return [key, row];
    });
    for (const type of ["take", "ask", "seize"]) viewer.send({ type, robot: "rover" });
    await drive(viewer);
    viewer.send({ type: "acknowledge", key, entries: [entries[0].last] });
    viewer.send({ type: "stream", robot: "rover", name: "camera", change: { paused: true } });
    viewer.send({ type: "stop", robot: "rover" });
    await eventually(() => expect(receiver.status().stop?.confirmed).toBe(true));
    await viewer.catchUp();
    const madeAtMs = viewer.of("pong").at(-1).hostMs;
    viewer.send({ type: "release", robot: "rover", stop: receiver.status().stop.id, madeAtMs });

    expect(await refusalsOf(viewer)).toEqual(Array(7).fill(expect.stringContaining("yours is viewer")));
    expect([commands, receiver.openAlerts().length]).toEqual([[], 1]);
    expect(log()).toEqual(["vic sign_in", "vic stop"]);
  });

  test("a viewer sees the controls and their states, and cannot work them", async () => {
    const { sender, commands, join } = await startRover({
      commands: { ...DRIVEN.commands, light: { duringStop: true, control: "switch" }, head: { control: "pad" } },
    });
    sender.telemetry("light", true);
    const viewer = await join("vic", "viewer");
    viewer.send({ type: "view", viewer: "v", robot: "rover", subscriptions: [] });
    const rowsOf = (table) =>
      Object.fromEntries(viewer.of("update").flatMap(({ detail }) => detail?.[table].rows ?? []));
    await eventually(() =>
      expect([rowsOf("controls").light?.control.kind, rowsOf("values").light?.value]).toEqual(["switch", true]),
    );
    await viewer.catchUp();
    const made = { robot: "rover", madeAtMs: viewer.of("pong").at(-1).hostMs, pictureAgeMaxMs: null };
    viewer.send({ type: "use", name: "light", value: false, confirmed: true, ...made });
    viewer.send({ type: "pad", name: "head", gesture: 1, x: 1, y: 0, ...made });
    viewer.send({ type: "halt_pad", robot: "rover", name: "head" });
    expect(await refusalsOf(viewer)).toEqual(Array(3).fill(expect.stringContaining("yours is viewer")));
    expect(commands).toEqual([]);
  });

  test("what a driver does is audited with their name and the time", async () => {
    const { receiver, sender, join, audited } = await startRover();
    sender.offerFrame(flatFrame(9));
    const id = sender.alert("gas");
    const ana = await join("ana", "driver");
    const [key, { entries }] = await eventually(() => {
      const [[key, row]] = ana.of("update").flatMap(({ alerts }) => alerts.rows);
      return [key, row];
    });
    ana.send({ type: "acknowledge", key, entries: [entries[0].last] });
    ana.send({ type: "stop", robot: null });
    await eventually(() => expect(receiver.status().stop?.confirmed).toBe(true));
    const stop = receiver.status().stop.id;
    await ana.catchUp();
    ana.send({ type: "release", robot: "rover", stop, madeAtMs: ana.of("pong").at(-1).hostMs });
    ana.send({ type: "stream", robot: "rover", name: "camera", change: { weight: 2 } });
    await eventually(() => expect(audited).toHaveLength(5));
    ana.socket.close();
    await eventually(() =>
      expect(audited).toMatchObject([
        { action: "sign_in", robot: null, role: "driver", address: "127.0.0.1" },
        { action: "acknowledge", robot: "rover", id, name: "gas" },
        { action: "stop", robot: null, id: stop },
        { action: "release", robot: "rover", stop },
        { action: "stream", robot: "rover", name: "camera", weight: 2 },
        { action: "sign_out", reason: "closed" },
      ]),
    );
    for (const { user, time } of audited)
      expect([user, Math.abs(Date.parse(time) - Date.now()) < 6e5]).toEqual(["ana", true]);
  });

  test("a driver must ask for control, and an admin can take it; the robot halts each time", async () => {
    const { commands, join, log } = await startRover();
    const [ana, ben, eve] = [await join("ana", "driver"), await join("ben", "driver"), await join("eve", "admin")];
    const setsOff = (viewer) =>
      eventually(async () => {
        await drive(viewer);
        await vi.waitFor(() => expect(commands.at(-1)).toBe(1), { timeout: 300, interval: 5 });
      });
    ana.send({ type: "take", robot: "rover" });
    await setsOff(ana);
    for (const type of ["take", "seize", "ask"]) ben.send({ type, robot: "rover" });
    expect(await refusalsOf(ben)).toEqual([expect.stringMatching(/has control/), expect.stringMatching(/role admin/)]);
    await eventually(() => expect(leaseOf(ana)).toMatchObject({ holder: "you", request: { user: "ben" } }));
    const answer = { type: "answer", robot: "rover", request: leaseOf(ana).request.number, granted: true };
    ben.send(answer);
    expect((await refusalsOf(ben)).at(-1)).toMatch(/no longer stands/);
    ana.send(answer);
    await eventually(() => expect([commands.at(-1), leaseOf(ben).holder]).toEqual([0, "you"]));
    await setsOff(ben);
    eve.send({ type: "seize", robot: "rover" });
    await eventually(() => expect([commands.at(-1), leaseOf(ben).user]).toEqual([0, "eve"]));
    expect(log().filter((line) => line.includes("control"))).toEqual([
      ...["ana control_taken", "ben control_requested", "ana control_ended", "ben control_taken"],
      ...["ben control_ended", "eve control_taken"],
    ]);
  });

  test("a page that reconnects keeps control only while its user may drive", async () => {
    const { team, server } = await startRover();
    const link = await team.add(server.url, "ana", "driver");
    const connect = async () => {
      const page = new BareViewer(link);
      await once(page.socket, "message");
      page.send({ type: "view", viewer: "tab", robot: "rover", subscriptions: [] });
      await page.catchUp();
      return page;
    };
    const first = await connect();
    first.send({ type: "take", robot: "rover" });
    await first.catchUp();
    const second = await connect();
    expect(leaseOf(second).holder).toBe("you");
    await Promise.all([closeCodeOf(second), team.change("ana", { role: "viewer" })]);
    expect(leaseOf(await connect()).holder).toBe("other");
  });

  test("a flood of stops is thinned out, the last of them still stops, and other users are not held back", async () => {
    const { receiver, join, audited } = await startFleet();
    const [vic, ana] = [await join("vic", "viewer"), await join("ana", "driver")];
    for (let n = 0; n < 20 * ACTION_BURST; n++) vic.send({ type: "stop", robot: "ant" });
    vic.send({ type: "stop", robot: "secret" });
    await eventually(() => expect(receiver.status("secret").stop).not.toBeNull());
    expect(audited.length).toBeLessThan(4 * ACTION_BURST);
    ana.send({ type: "take", robot: "ant" });
    expect(await refusalsOf(ana)).toEqual([]);
  });

  test("a removed driver loses control at once", async () => {
    const { team, join, audited } = await startRover();
    const ana = await join("ana", "driver");
    ana.send({ type: "take", robot: "rover" });
    await ana.catchUp();
    await Promise.all([closeCodeOf(ana), team.remove("ana")]);
    expect(audited.slice(-2)).toMatchObject([
      { action: "control_ended", user: "ana", reason: "signed_out" },
      { action: "sign_out", user: "ana", reason: "removed" },
    ]);
  });
});

describe("a user who is limited to some robots", () => {
  test("is sent nothing of the others, and cannot act on them", async () => {
    const { receiver, join } = await startFleet();
    const other = await join("secret-driver", "driver", { robots: ["secret"] }, cameraOf("secret"));
    other.send({ type: "take", robot: "secret" });
    const [[key, { entries }]] = await eventually(() => {
      const [row] = other.of("update").flatMap(({ alerts }) => alerts.rows);
      expect([row, leaseOf(other)]).not.toContain(undefined);
      return [row];
    });
    const ana = await join("ana", "admin", { robots: ["ant", "absent"] }, cameraOf("ant"));
    ana.send({ type: "acknowledge", key, entries: [entries[0].last] });
    ana.send({ type: "release", robot: "absent", stop: "0", madeAtMs: 0 });
    ana.send({ type: "stop", robot: null });
    await eventually(() => expect(receiver.status("ant").stop?.confirmed).toBe(true));
    await eventually(() => expect(ana.of("update").flatMap(({ robots }) => robots.rows)).not.toEqual([]));
    expect(ana.of("update").flatMap(({ alerts }) => alerts.rows)).toMatchObject([
      [expect.anything(), { robot: "ant" }],
    ]);
    expect(JSON.stringify(ana.messages)).not.toContain("secret");

    const before = (await refusalsOf(ana)).length;
    for (const type of ["stop", "seize"]) ana.send({ type, robot: "secret" });
    ana.send({ type: "view", viewer: "v", robot: "secret", subscriptions: [] });
    ana.send({ type: "view", viewer: "v", robot: null, subscriptions: [{ ...cameraOf("secret"), id: 1 }] });
    expect((await refusalsOf(ana)).slice(before)).toEqual(Array(4).fill(expect.stringContaining("does not include")));
    expect([receiver.status("secret").stop, receiver.openAlerts("secret").length]).toEqual([null, 1]);
  });

  test("cannot stop a single key's robot under another name", async () => {
    const { receiver, join } = await startRover();
    const admin = await join("eve", "admin");
    await eventually(() => expect(admin.of("update").flatMap(({ robots }) => robots.rows)).not.toEqual([]));
    const ana = await join("ana", "driver", { robots: ["ant"] });
    for (const robot of ["ant", null]) ana.send({ type: "stop", robot });
    expect(await refusalsOf(ana)).toHaveLength(2);
    expect(receiver.status().stop).toBeNull();
  });
});
