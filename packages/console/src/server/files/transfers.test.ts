import { randomBytes } from "node:crypto";
import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { type AuditEvent, monotonicMs } from "@emberlink/link";
import fc from "fast-check";
import sharp from "sharp";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { eventually, startPair, startRobot } from "../../../../link/src/testing/ends.js";
import { noiseFrame } from "../../../../link/src/testing/frames.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { BareViewer } from "../../testing/bare-viewer.js";
import { buildPage } from "../../testing/build-page.js";
import { startScriptedConsole } from "../../testing/scripted-console.js";
import { Team } from "../../testing/team.js";
import { receiverBackend } from "../receiver-backend.js";
import { serveConsole } from "../server.js";
import { attachmentHeaders } from "./attachment.js";
import { Tickets } from "./tickets.js";
import type { TransferRequest, TransferStep } from "./transfer-messages.js";
import { MAX_PER_USER } from "./transfers.js";

beforeAll(buildPage, 60_000);

const SMALL = randomBytes(40_000);
const LARGE = { kind: "download", name: "large" } as const;

let nextId = 0;

/** Asks for a transfer, and gives a way to wait for each of its steps. */
function ask(viewer: BareViewer, request: TransferRequest, robot = "rover") {
  const id = nextId++;
  viewer.send({ type: "transfer", id, robot, request });
  const step = <Step extends TransferStep["step"]>(step: Step) =>
    eventually(() => {
      const found = viewer.of("transfer").find((each) => each.id === id && each.step === step);
      expect(found).toBeDefined();
      return found as Extract<TransferStep, { step: Step }>;
    });
  const base = viewer.socket.url.replace("ws", "http");
  const content = async () => fetch(new URL(`content?ticket=${(await step("ticket")).ticket}`, base));
  return { id, step, content };
}

async function start() {
  const share = scratchFolder({ "page.html": SMALL, empty: "", large: "" });
  truncateSync(join(share, "large"), 2 ** 30);
  const [pair, team] = [await startPair({ share, rung: 900 }), new Team()];
  const audits: AuditEvent[] = [];
  pair.receiver.on("audit", (event) => /download|snapshot/.test(event.action) && audits.push(event));
  const listen = { host: "127.0.0.1", port: 0 };
  const server = await serveConsole({ backend: receiverBackend(pair.receiver), listen, usersFile: team.usersFile });
  onTestFinished(() => server.close());
  const signIn = async (...user: [string, "viewer" | "driver", object?]) => {
    const viewer = await BareViewer.watching(await team.add(server.url, ...user));
    await viewer.catchUp();
    return viewer;
  };
  return { ...pair, share, team, audits, signIn, ann: await signIn("ann", "driver") };
}

test("a file comes whole as an attachment, for one use of its ticket, and is audited", async () => {
  const { ann, audits } = await start();
  const download = ask(ann, { kind: "download", name: "page.html" });
  const response = await download.content();
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": expect.stringMatching(/^attachment; filename="page.html"/),
    "content-security-policy": expect.stringContaining("sandbox"),
  });
  expect((await download.content()).status).toBe(404);
  expect(Buffer.from(await response.arrayBuffer()).equals(SMALL)).toBe(true);
  await download.step("done");
  expect(await (await ask(ann, { kind: "download", name: "empty" }).content()).text()).toBe("");
  expect((await ask(ann, { kind: "download", name: "../key" }).step("failed")).reason).toContain("out of reach");
  expect(audits).toMatchObject(["page.html", "empty"].map((name) => ({ user: "ann", robot: "rover", name })));
});

test("a photo has every value of the frame, and its capture time in its name and its Exif", async () => {
  const { ann, sender, audits } = await start();
  const frame = noiseFrame({ width: 40, height: 30, pixelFormat: "gray16le" });
  const beforeMs = Date.now();
  sender.offerFrame(frame, { madeAtMs: monotonicMs() - 60_000 });
  const afterMs = Date.now();
  const photo = ask(ann, { kind: "photo", stream: "camera" });
  const response = await photo.content();
  const png = sharp(await response.arrayBuffer());
  const { atMs } = (await photo.step("done")).capture!;
  // The two ends' clocks are matched only as closely as a busy machine allows.
  expect(atMs + 60_000).toSatisfy((offeredMs: number) => offeredMs > beforeMs - 5000 && offeredMs < afterMs + 5000);
  const [date, time] = new Date(atMs).toISOString().split(/[T.]/);
  expect(response.headers.get("content-disposition")).toContain(`"rover-camera-${date}T${time!.replaceAll(":", "-")}.`);
  expect(`${(await png.metadata()).exif}`).toContain(`${date!.replaceAll("-", ":")} ${time}`);
  expect((await png.toColourspace("grey16").raw({ depth: "ushort" }).toBuffer()).equals(frame.data)).toBe(true);
  expect(audits).toMatchObject([{ action: "snapshot", user: "ann", stream: "camera" }]);
});

test("a viewer, a driver of another robot and a console without a robot get nothing", async () => {
  const { signIn, receiver } = await start();
  const strangers = [await signIn("vic", "viewer"), await signIn("bob", "driver", { robots: ["crawler"] })];
  for (const viewer of strangers) {
    for (const request of [LARGE, { kind: "listing", folder: "" }, { kind: "photo", stream: "camera" }] as const)
      ask(viewer, request);
    await viewer.catchUp();
    expect([viewer.of("refusal").length, viewer.of("transfer")]).toEqual([3, []]);
  }
  await eventually(() => expect(receiver.status().link).toBe("up"));
  expect((await ask(strangers[1]!, LARGE, "crawler").step("failed")).reason).toBe("that robot is not at this receiver");
  const replay = await BareViewer.watching((await startScriptedConsole()).url);
  expect((await ask(replay, LARGE).step("failed")).reason).toContain("no robot to ask");
});

test.each(["changes", "is cancelled", "loses its user"])("a download that %s breaks off short", async (fate) => {
  const { ann, share, team } = await start();
  const download = ask(ann, LARGE);
  const response = await download.content();
  if (fate === "changes") appendFileSync(join(share, "large"), "more");
  else if (fate === "is cancelled") ann.send({ type: "cancel_transfer", id: download.id });
  else await team.remove("ann");
  await expect(response.arrayBuffer()).rejects.toThrow("terminated");
  if (fate === "changes") expect((await download.step("failed")).reason).toContain("has changed");
});

test("downloads are capped for each user, leave room to browse, and free their place when the browser gives up", async () => {
  const { ann } = await start();
  const downloads = Array.from({ length: MAX_PER_USER + 1 }, () => ask(ann, LARGE));
  expect((await downloads.pop()!.step("failed")).reason).toContain("4 downloads at once");
  const listing = await (await ask(ann, { kind: "listing", folder: "" }).content()).json();
  expect(listing).toMatchObject({ entries: [{ name: "empty" }, { size: 2 ** 30 }, { name: "page.html" }] });
  await (await downloads[0]!.content()).body!.cancel();
  expect((await downloads[0]!.step("failed")).reason).toBe("the browser ended the download");
  await ask(ann, LARGE).step("ticket");
});

test("a ticket that no browser shows expires", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const issued = new Tickets().issue(() => {}, new AbortController().signal);
  vi.advanceTimersByTime(60_000);
  await expect(issued).rejects.toThrow("did not start");
});

test("the page learns from the handshake whether the robot shares a folder", async () => {
  const { ann, sender, receiver } = await start();
  const offers = (transfers: string) =>
    eventually(() => {
      ann.send({ type: "got_update", heldMs: 0 });
      expect(
        ann
          .of("update")
          .flatMap(({ robots }) => robots.rows)
          .at(-1),
      ).toMatchObject(["rover", { transfers }]);
    });
  await offers("files");
  await sender.close();
  await startRobot(receiver.address);
  await offers("photos");
});

test("any name makes a header of one line, and reads back without its unsafe characters", () => {
  const header = (name: string) => `${attachmentHeaders(name, 0)["Content-Disposition"]}`;
  expect(decodeURIComponent(header('日志 "a"\r\n\u202egnp.exe').split("''")[1]!)).toBe("日志 _a____gnp.exe");
  const form = /^attachment; filename="[\w .+-]*"; filename\*=UTF-8''[\w%.!~-]*$/;
  const name = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "binary-ascii" }), fc.constant("\ud800"));
  fc.assert(
    fc.property(name, (each) => form.test(header(each))),
    { seed: 1 },
  );
});
