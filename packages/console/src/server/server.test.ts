import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { consoleAddress } from "@emberlink/config";
import sharp from "sharp";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { flatFrame, noiseFrame } from "../../../link/src/testing/frames.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { BareViewer } from "../testing/bare-viewer.js";
import { buildPage } from "../testing/build-page.js";
import { pictureOf, startScriptedConsole, statusOf } from "../testing/scripted-console.js";
import { PictureDecoders } from "../web/picture/decoding/picture-decoders.js";
import { MAX_VIEWERS } from "./admission.js";
import { keptToken } from "./http/token.js";
import { receiverBackend } from "./receiver-backend.js";
import { serveConsole } from "./server.js";

const CAMERA = { id: 0, robot: "rover", stream: "camera", small: false } as const;

beforeAll(buildPage, 60_000);

async function request(url: string, path: string, host?: string): Promise<IncomingMessage> {
  const [response] = await once(get(url, { path, headers: host ? { host } : {}, agent: false }), "response");
  return response.resume();
}

describe("access", () => {
  test("the page is served under the host's own names only, and no other file is", async () => {
    const { url } = await startScriptedConsole();
    const status = async (path: string, host?: string) => (await request(url, path, host)).statusCode;

    expect((await request(url, "/")).headers["content-security-policy"]).toContain("default-src 'none'");
    for (const host of ["localhost:9000", "[::1]:8600", "192.0.2.7"]) expect(await status("/", host)).toBe(200);
    for (const host of ["example.org", "127.0.0.1.example.org", "example.org@localhost"])
      expect(await status("/", host)).toBe(403);
    expect(await status("/../package.json")).toBe(404);
  });

  test.each([
    { origin: "http://example.org" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { origin: undefined },
    { origin: "http://example.org", headers: { host: "example.org" } },
  ])("a socket with the token is refused for %j", async (options) => {
    const { url } = await startScriptedConsole();
    const [error] = await once(new BareViewer(url, options).socket, "error");
    expect(error.message).toContain("403");
  });

  test("without the token nothing is sent and nothing is done", async () => {
    const actions: unknown[] = [];
    const { url } = await startScriptedConsole({
      mode: { name: "demo", state: () => 1, act: (action) => void actions.push(action) },
    });
    const unauthorized = new BareViewer(`${url}x`);
    unauthorized.socket.on("open", () => unauthorized.send({ type: "act", action: "unauthorized" }));
    expect((await once(unauthorized.socket, "close"))[0]).toBe(4401);
    expect(unauthorized.messages).toEqual([]);

    const viewer = await BareViewer.watching(url);
    viewer.send({ type: "act", action: "viewer's" });
    await viewer.catchUp();
    expect(actions).toEqual(["viewer's"]);
  });

  test("a bad message, or an action on a read-only backend, is refused and costs nothing", async () => {
    const viewer = await BareViewer.watching((await startScriptedConsole()).url);
    for (const text of ["{", "null", '{"type":"drive","robot":"rover","forward":2}']) viewer.socket.send(text);
    viewer.send({ type: "stop", robot: null });
    await viewer.catchUp();
    expect(viewer.of("refusal").map(({ message }) => message)).toEqual([
      ...Array(3).fill(expect.stringContaining("did not understand")),
      "this console is read-only",
    ]);
  });

  test("a viewer past the limit is told that the console is full", async () => {
    const { url } = await startScriptedConsole();
    await Promise.all(Array.from({ length: MAX_VIEWERS }, () => BareViewer.watching(url)));
    expect((await once(new BareViewer(url).socket, "close"))[0]).toBe(4429);
  });

  test("a port that is taken is named", async () => {
    const port = Number(new URL((await startScriptedConsole()).url).port);
    await expect(startScriptedConsole({ listen: { host: "127.0.0.1", port } })).rejects.toThrow(
      `127.0.0.1:${port}: address already in use`,
    );
  });

  test("the address is on loopback unless a host is named", () => {
    const addresses = [true, "yes", 8700, ":8700", "0.0.0.0:80", "off"].map((given) => consoleAddress.parse(given));
    const [usual, other] = [8600, 8700].map((port) => ({ host: "127.0.0.1", port }));
    expect(addresses).toEqual([usual, usual, other, other, { host: "0.0.0.0", port: 80 }, false]);
    expect(consoleAddress.safeParse("base").success).toBe(false);
  });

  test("a token file is made for its owner, is read as people save it, and must hold a token", () => {
    const path = join(scratchFolder({}), "state", "token");
    const token = keptToken(path);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    writeFileSync(path, `\ufeff${token}\r\n`);
    expect(keptToken(path)).toBe(token);
    writeFileSync(path, "secret");
    expect(() => keptToken(path)).toThrow("holds no token");
  });
});

test("a hung viewer is sent two pictures and one update, then the newest, and holds up nobody", async () => {
  const { url, backend, time } = await startScriptedConsole();
  time.rate = 1;
  const [hung, lively] = [await BareViewer.watching(url, CAMERA), await BareViewer.watching(url, CAMERA)];
  lively.socket.on("message", (_, binary) => binary && lively.send({ type: "got_picture", heldMs: 0 }));
  await hung.catchUp();
  for (let n = 1; n <= 10; n++) {
    backend.event(statusOf("rover", n, { rung: n }));
    backend.picture(pictureOf(flatFrame(20 * n), n));
    while (lively.pictures.at(-1)?.header.shownAtMs !== n) await once(lively.socket, "message");
  }
  await hung.catchUp();
  const waiting = hung.pictures.length;
  expect(waiting).toBeLessThanOrEqual(2);

  for (let n = 0; n < waiting; n++) hung.send({ type: "got_picture", heldMs: 0 });
  hung.send({ type: "got_update", heldMs: 0 });
  await eventually(() => expect([hung.of("update").length, hung.pictures[waiting]?.header.shownAtMs]).toEqual([2, 10]));
  expect(hung.of("update")[1]!.robots.rows).toMatchObject([["rover", { rung: 10 }]]);
  const decoders = new PictureDecoders();
  const shown = await Promise.all(hung.pictures.map((picture) => decoders.decode(picture)));
  expect(shown[waiting]!.data.filter((tone) => Math.abs(tone - 200) > 2)).toHaveLength(0);
});

test("a tile's picture is a small still, and keeps the source's strips", async () => {
  const { url, backend } = await startScriptedConsole();
  backend.picture(pictureOf(noiseFrame({ width: 641, height: 362, pixelFormat: "yuv420p" }), 500, [100, null]));
  const viewer = await BareViewer.watching(url, { ...CAMERA, small: true });
  await eventually(() => expect(viewer.pictures).toHaveLength(1));
  const [{ header, payloads }] = viewer.pictures;
  expect(header).toMatchObject({ coding: "still", width: 641, height: 362, ages: null });
  expect(header.strips).toEqual([
    [181, [100, 100]],
    [181, null],
  ]);
  expect(await sharp(payloads[0]).metadata()).toMatchObject({ format: "jpeg", width: 320, height: 181 });
});

test("what arrived before the console started is shown, with the robot's commands and a recording's trouble", async () => {
  const { receiver, sender, alerts } = await startPair({
    commands: { drive: { deadmanMs: 800 }, horn: { stream: "camera" } },
  });
  sender.alert("gas");
  sender.offerFrame(flatFrame(9));
  await eventually(() =>
    expect([alerts.length, receiver.commands().length, receiver.picture()?.width]).toEqual([1, 2, 80]),
  );
  expect(receiver.commands()).toEqual([
    { name: "drive", budgetMs: 800, deadmanMs: 800, stream: null },
    { name: "horn", budgetMs: 1000, deadmanMs: null, stream: "camera" },
  ]);

  const server = await serveConsole({ backend: receiverBackend(receiver), listen: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  receiver.emit("warning", { code: "recording", message: "the disk is full" });
  const viewer = await BareViewer.watching(server.url, CAMERA);
  await eventually(() => expect(viewer.pictures).not.toEqual([]));
  const [update] = viewer.of("update");
  expect(update!.alerts.rows).toMatchObject([
    ["1", { name: "gas", count: 1 }],
    ["2", { name: "Recording", entries: [{ data: "the disk is full" }] }],
  ]);
  expect(update!.robots.rows).toMatchObject([["rover", { drive: { stream: null } }]]);
});

test("a message that the console does not show is not delivered by its reading it", async () => {
  const { receiver, sender } = await startPair();
  const server = await serveConsole({ backend: receiverBackend(receiver), listen: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  const delivered: string[] = [];
  sender.on("outcome", ({ tag, outcome }) => outcome === "delivered" && delivered.push(tag));
  sender.message("map", { cells: [] });
  sender.message("still", { alert: "1", width: 2, height: 1, pixelFormat: "gray", pixels: "AP8=" });
  await eventually(() => expect(delivered).toEqual(["still"]));
  receiver.on("message", () => {});
  await eventually(() => expect(delivered).toEqual(["still", "map"]));
});

test("closing gives the stop to a robot that has no deadman and takes no halt, however long its budget", async () => {
  const { receiver } = await startPair({
    commands: { drive: { budgetMs: 60_000, deadmanMs: "off", maxPictureAgeMs: 1000 } },
  });
  await eventually(() => expect(receiver.commands()).toMatchObject([{ budgetMs: 60_000 }]));
  const server = await serveConsole({ backend: receiverBackend(receiver), listen: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  const given = vi.spyOn(receiver, "command");
  const viewer = await BareViewer.watching(server.url, CAMERA);
  await eventually(async () => {
    await viewer.catchUp();
    const madeAtMs = viewer.of("pong").at(-1)!.hostMs;
    viewer.send({ type: "take", robot: "rover" });
    viewer.send({
      type: "drive",
      robot: "rover",
      gesture: madeAtMs | 0,
      forward: 1,
      turn: 0,
      madeAtMs,
      pictureAgeMaxMs: null,
    });
    expect(given).toHaveBeenCalled();
  });
  await server.close();
  expect(receiver.status().stop).not.toBeNull();
});
