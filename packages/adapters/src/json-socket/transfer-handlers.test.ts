import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { collectWithBytes, connectClient, ofType } from "../../../link/src/testing/lines.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { serveEventSocket } from "./operator-socket.js";

const sha256 = createHash("sha256").update("hello").digest("hex");

async function operatorSocket() {
  const folder = scratchFolder({ file: "hello" });
  const { sender, receiver } = await startPair({ share: folder, inbox: folder });
  const path = join(scratchFolder(), "socket");
  const server = await serveEventSocket(path, receiver);
  onTestFinished(() => server.close());
  await eventually(() => expect(receiver.status().link).toBe("up"));
  const talk = async () => {
    const client = await connectClient(path);
    const lines = collectWithBytes(client);
    const say = (line: object, bytes = ""): unknown => client.write(`${JSON.stringify(line)}\n${bytes}`);
    const hears = (type: string, ref?: unknown) =>
      eventually(() => ofType(lines, type).find((line) => line.ref === ref) ?? expect.unreachable(type));
    return { client, lines, say, hears };
  };
  return { folder, sender, receiver, talk };
}

test("a client lists, gets from an offset and puts, with only bytes crossing the socket", async () => {
  const { folder, talk } = await operatorSocket();
  const { say, hears } = await talk();
  say({ type: "list", ref: 1 });
  say({ type: "get", name: "file", offset: 2, ref: 2 });
  expect(await hears("listed", 1)).toMatchObject({ truncated: false });
  expect(await hears("entries", 1)).toMatchObject({ entries: [{ name: "file", type: "file", size: 5 }] });
  expect(await hears("end", 2)).toMatchObject({ sha256 });
  expect(await hears("chunk", 2)).toMatchObject({ data: Buffer.from("llo") });

  say({ type: "put", name: "new", size: 5, version: "1" });
  expect(await hears("progress")).toMatchObject({ offset: 0 });
  say({ type: "chunk", bytes: 5 }, "hello");
  say({ type: "end", sha256 });
  await hears("stored");
  expect(readFileSync(join(folder, "new"), "utf8")).toBe("hello");
});

test("bad lines are refused, by the receiver or by the robot itself", async () => {
  const { say, hears } = await (await operatorSocket()).talk();
  say({ type: "put", name: "long", size: 2, version: "1", ref: "long" });
  await hears("progress", "long");
  const refusals = [
    [{ type: "get", name: "file", local: "copy" }, "bad_input"],
    [{ type: "get", name: "../file" }, "not_allowed"],
    [{ type: "put", name: "../file", size: 1, version: "1" }, "not_allowed"],
    [{ type: "get", name: "file", offset: 6 }, "bad_input"],
    [{ type: "get", name: "file", version: "other" }, "file_changed"],
    [{ type: "get", name: "x".repeat(100_000) }, "too_large"],
    [{ type: "put", name: "new", size: 2 ** 40, version: "1" }, "too_large"],
    [{ type: "list", robot: 7 }, "unknown_robot"],
    [{ type: "snapshot", stream: 7 }, "bad_input"],
    [{ type: "end", sha256 }, "bad_input"],
  ] as const;
  for (const [ref, [line, code]] of refusals.entries()) {
    say({ ...line, ref });
    expect(await hears("error", ref)).toMatchObject({ code });
  }
  say({ type: "chunk", bytes: 5, ref: "long" }, "hello");
  expect(await hears("error", "long")).toMatchObject({ message: expect.stringMatching(/more bytes than its size/) });
});

test("a transfer's place is free again once it is cancelled, or its client has gone", async () => {
  const { receiver, talk } = await operatorSocket();
  const { client, say, hears } = await talk();
  for (let ref = 0; ref <= 16; ref++) say({ type: "put", name: `${ref}`, size: 1, version: "1", ref });
  expect(await hears("error", 16)).toMatchObject({ code: "buffer_full" });
  say({ type: "cancel", ref: 0 });
  say({ type: "put", name: "next", size: 1, version: "1", ref: "next" });
  await hears("progress", "next");
  client.destroy();
  await eventually(() => receiver.listFiles("rover"));
});

test("a message that only a passive client was sent still waits for a reader", async () => {
  const { sender, talk } = await operatorSocket();
  const outcomes: string[] = [];
  sender.on("outcome", ({ outcome }) => outcomes.push(outcome));
  const passive = await talk();
  passive.say({ type: "passive" });
  passive.say({ type: "ping" });
  await passive.hears("pong");
  sender.message("note", 1);
  await passive.hears("message");
  await eventually(() => expect(sender.status().unreadMessages).toBe(1));
  expect(outcomes).toEqual([]);
  await (await talk()).hears("message");
  await eventually(() => expect(outcomes).toEqual(["delivered"]));
});
