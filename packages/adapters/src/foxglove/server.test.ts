// Who may connect, and what a client can make the server do.

import { once } from "node:events";
import { expect, test } from "vitest";
import { eventually, startOperator } from "../../../link/src/testing/ends.js";
import { MAX_CLIENTS, MAX_MESSAGE_BYTES, serveFoxglove } from "./server.js";
import { startServer, Viewer } from "./testing/viewer.js";

const start = async (origins = []) => startServer((await startOperator()).receiver, origins);

test.each(["foxglove.websocket.v1", "foxglove.sdk.v1"])(
  "a client of %s is told that it can only watch",
  async (name) => {
    const viewer = new Viewer((await start()).url, {}, name);
    expect(await new Promise((resolve) => viewer.client.on("serverInfo", resolve))).toMatchObject({ capabilities: [] });
    expect(viewer.socket.protocol).toBe(name);
  },
);

test("the viewers' pages, programs and a named origin connect", async () => {
  const { url } = await start(["https://viewer.example.org"]);
  const origins = [
    "https://app.foxglove.dev",
    "https://lichtblick-suite.github.io",
    "http://localhost:8080",
    "file://",
  ];
  for (const origin of [...origins, undefined, "https://viewer.example.org"])
    expect(await new Viewer(url, { origin }).outcome()).toBe("open");
});

test("other pages are refused, and each is logged once", async () => {
  const { url, log } = await start();
  const origins = [
    "null",
    "https://embed.foxglove.dev",
    "https://app.foxglove.dev.example.org",
    "http://localhost:3000",
  ];
  for (const origin of [...origins, ...origins]) expect(await new Viewer(url, { origin }).outcome()).toContain("403");
  expect(log.slice(1)).toEqual(origins.map((origin) => expect.stringContaining(`"${origin}"; if that is your viewer`)));
});

test("a name that is not this host's, and another protocol, are refused", async () => {
  const { url, log } = await start();
  expect(await new Viewer(url, { headers: { host: "rebound.example.org" } }).outcome()).toContain("403");
  expect(await new Viewer(url, {}, "rosbridge").outcome()).toContain("400");
  expect(log.slice(1)).toEqual([expect.stringContaining("IP address"), expect.stringContaining("Foxglove WebSocket")]);
});

test("a viewer past the limit is refused until another leaves", async () => {
  const { url } = await start();
  const viewers = Array.from({ length: MAX_CLIENTS }, () => new Viewer(url));
  await Promise.all(viewers.map((viewer) => viewer.outcome()));
  expect(await new Viewer(url).outcome()).toContain("503");
  viewers[0].socket.terminate();
  await eventually(async () => expect(await new Viewer(url).outcome()).toBe("open"));
});

test("a wrong request gets a warning, and a message past the limit ends the connection", async () => {
  const viewer = new Viewer((await start()).url);
  await viewer.subscribe("/log");
  const subscribe = (id, topic) =>
    JSON.stringify({ op: "subscribe", subscriptions: [{ id, channelId: viewer.channels.get(topic)?.id ?? 999 }] });
  for (const [request, warning] of [
    [Buffer.of(1, 1, 0, 0, 0), "only watches"],
    [subscribe(5, "/none"), "there is no channel 999"],
    [subscribe(5, "/log"), "subscribed to already"],
    [subscribe(0, "/picture_age"), "id 0 is in use"],
  ]) {
    viewer.socket.send(request);
    await eventually(() => expect(viewer.warnings.at(-1)).toContain(warning));
  }
  viewer.socket.send(" ".repeat(MAX_MESSAGE_BYTES + 1));
  await once(viewer.socket, "close");
});

test("a client's own ping is answered", async () => {
  const viewer = new Viewer((await start()).url);
  await viewer.outcome();
  viewer.socket.ping("alive?");
  expect(String(await once(viewer.socket, "pong"))).toBe("alive?");
});

test("a port that is in use is an error that says so", async () => {
  const { receiver } = await startOperator();
  const listen = { host: "127.0.0.1", port: Number(new URL((await startServer(receiver)).url).port) };
  await expect(serveFoxglove(receiver, { listen, log: () => {} })).rejects.toThrow(/serve Foxglove.*port is in use/);
});
