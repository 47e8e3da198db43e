import { expect, onTestFinished, test } from "vitest";
import { eventually, PATIENCE, startOperator, startPair } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { EventForwarder } from "../alert-queue/event-forwarder.js";
import { httpDestination, retryAfterMs } from "./http-destination.js";
import { postAlerts } from "./post-alerts.js";
import { startEndpoint } from "./testing/endpoint.js";

const ALERT = { type: "alert", robot: 'röver\r\n"1', id: "0123456789abcdef-1", name: "gas", data: "\u009b" };
const addressOf = ({ origin }) => ({ name: origin, url: `${origin}/hook?token=secret` });
const namesIn = ({ accepted }) => accepted.map(({ name }) => name);

function forward(receiver, endpoint, options = {}) {
  const forwarder = postAlerts(receiver, addressOf(endpoint), { backoff: { firstMs: 2, maxMs: 20 }, ...options });
  onTestFinished(() => forwarder.close());
  return forwarder;
}

function deliver(address, timeoutMs) {
  return httpDestination(address, timeoutMs).deliver(() => ALERT, new AbortController().signal);
}

test("a post has the JSON line, Basic authentication, and an idempotency key that any name fits", async () => {
  const endpoint = await startEndpoint();
  const credentials = { user: "me", password: "p@ss/ü" };
  expect(await deliver({ ...addressOf(endpoint), credentials })).toEqual({ result: "delivered" });
  const [{ url, headers, body, alert }] = endpoint.posts;
  expect([url, alert, body.endsWith('\\u009b"}\n')]).toEqual(["/hook?token=secret", ALERT, true]);
  expect(headers).toMatchObject({
    authorization: `Basic ${Buffer.from("me:p@ss/ü").toString("base64")}`,
    "content-type": "application/json",
    "content-length": String(Buffer.byteLength(body)),
    "idempotency-key": '"r%C3%B6ver%0D%0A%221/0123456789abcdef-1"',
  });
});

test.each([
  [204, {}, { result: "delivered" }],
  [307, { location: "/elsewhere" }, { result: "unavailable", reason: expect.stringContaining("not followed") }],
  [429, { "retry-after": "7" }, { result: "unavailable", retryAfterMs: 7000 }],
  [503, {}, { result: "refused", blamesEvent: false }],
  [401, {}, { result: "refused", blamesEvent: false }],
  [500, {}, { result: "refused", blamesEvent: false }],
  [400, {}, { result: "refused", blamesEvent: true }],
])("%d is judged without waiting for the body to end", async (status, headers, attempt) => {
  const endpoint = await startEndpoint((_, response) => void response.writeHead(status, headers).flushHeaders());
  expect(await deliver(addressOf(endpoint))).toMatchObject(attempt);
  expect(endpoint.posts).toHaveLength(1);
});

test("silence, a dropped connection and a server without TLS each have their reason", async () => {
  const [silent, rude] = [await startEndpoint(() => {}), await startEndpoint((_, response) => void response.destroy())];
  const attempts = [
    await deliver(addressOf(silent), 50),
    await deliver(addressOf(rude)),
    await deliver(addressOf({ origin: rude.origin.replace("http", "https") })),
  ];
  expect(attempts.map(({ reason }) => reason)).toEqual([
    "no answer within 0.05 s",
    "it closed the connection",
    "it does not speak TLS",
  ]);
  expect(attempts.slice(1).map(({ result }) => result)).toEqual(["refused", "unavailable"]);
});

test("Retry-After is seconds or a date, and at most an hour", () => {
  const nowMs = Date.UTC(2026, 0, 1);
  const headers = [
    "0",
    "Thu, 01 Jan 2026 00:00:30 GMT",
    "Wed, 31 Dec 2025 00:00:00 GMT",
    "9".repeat(400),
    "soon",
    undefined,
  ];
  expect(headers.map((each) => retryAfterMs(each, nowMs))).toEqual([0, 30_000, 0, 3_600_000, undefined, undefined]);
});

test.each([429, 503, 404, 401, 400])("%d for everything loses nothing, and is logged once", async (status) => {
  const { sender, receiver, operatorWarnings } = await startPair();
  const endpoint = await startEndpoint(() => status);
  const forwarder = forward(receiver, endpoint);
  for (const name of ["a", "b", "c"]) sender.alert(name);
  await eventually(() => expect([endpoint.posts.length > 15, forwarder.waiting]).toEqual([true, 3]));
  endpoint.answer = () => 200;
  await eventually(() => expect(operatorWarnings).toHaveLength(2));
  await eventually(() => expect(namesIn(endpoint).sort()).toEqual(["a", "b", "c"]));
  expect(operatorWarnings.map(({ message }) => message)).toEqual([
    expect.stringMatching(`^webhook ${endpoint.origin}: it answers ${status} `),
    `webhook ${endpoint.origin}: it works again`,
  ]);
});

test("an alert that is always refused holds up no other, and is given up", async () => {
  const { sender, receiver, operatorWarnings } = await startPair();
  const endpoint = await startEndpoint(({ name }) => (name === "poison" ? 400 : 200));
  const forwarder = forward(receiver, endpoint);
  sender.alert("poison");
  for (const name of ["a", "b", "c"]) {
    await eventually(() => expect(endpoint.posts.at(-1).alert.name).toBe("poison"));
    sender.alert(name);
    await eventually(() => expect(namesIn(endpoint)).toContain(name));
  }
  await eventually(() => expect(operatorWarnings[1].message).toContain("GAVE UP the alert poison"));
  expect([forwarder.waiting, forwarder.counts]).toMatchObject([0, { delivered: 3, refused: 1 }]);
});

test.each([
  ["a timeout", () => {}],
  ["a reset", (response) => void response.destroy()],
  ["a 502", () => 502],
])("an alert that always causes %s holds up no other, and is kept", async (_, fail) => {
  const { sender, receiver } = await startPair();
  const endpoint = await startEndpoint(({ name }, response) => (name === "poison" ? fail(response) : 200));
  const destination = httpDestination(addressOf(endpoint), 200);
  const forwarder = new EventForwarder(receiver, destination, { backoff: { firstMs: 2, maxMs: 20 } });
  receiver.on("alert", (alert) => forwarder.add(alert));
  onTestFinished(() => forwarder.close());
  for (const name of ["poison", "poison", "a", "b"]) sender.alert(name);
  await eventually(() => expect([new Set(namesIn(endpoint)), forwarder.waiting]).toEqual([new Set("ab"), 2]));
});

test("a later run posts what waited, even if acknowledged, with its age, and nothing that was posted", async () => {
  const { sender, receiver } = await startPair();
  const [endpoint, folder] = [await startEndpoint(), scratchFolder()];
  const first = forward(receiver, endpoint, { folder });
  sender.alert("posted");
  await eventually(() => expect(first.counts.delivered).toBe(1));
  endpoint.answer = () => {};
  const id = sender.alert("acknowledged");
  await eventually(() => expect(endpoint.posts).toHaveLength(2));
  const [, { ageMs, monotonicMs }] = receiver.openAlerts();
  receiver.acknowledge("rover", id);
  await first.close();
  sender.alert("unseen");
  await sender.flush(PATIENCE);
  await receiver.close();

  endpoint.answer = () => 200;
  const second = forward((await startOperator()).receiver, endpoint, { folder });
  await eventually(() => expect(second.waiting).toBe(0));
  expect(namesIn(endpoint)).toEqual(["posted", "acknowledged", "unseen"]);
  const late = endpoint.accepted[1];
  expect(late.ageMs).toBeGreaterThanOrEqual(ageMs + late.monotonicMs - monotonicMs - 20);
});

test("an overflow drops the oldest of the commonest name, and is counted and logged", async () => {
  const { sender, receiver, operatorWarnings } = await startPair();
  const endpoint = await startEndpoint(() => 429);
  const forwarder = forward(receiver, endpoint, { limits: { waiting: 3, done: 10 } });
  for (const [index, name] of ["fire", "bump", "bump", "bump", "bump"].entries()) {
    sender.alert(name, index);
    await sender.flush(PATIENCE);
  }
  endpoint.answer = () => 200;
  await eventually(() => expect(operatorWarnings.at(-1).message).toContain("for want of room: 2"));
  expect([endpoint.accepted.map(({ data }) => data), forwarder.counts.overflow]).toEqual([[0, 3, 4], 2]);
  expect(operatorWarnings.filter(({ message }) => message.includes("ALERTS DROPPED"))).toHaveLength(1);
});
