// All in one file, so that they share one Chromium and take turns with it.

import { once } from "node:events";
import { createServer } from "node:net";
import type { CommandEvent, LinkEvent } from "@emberlink/api";
import { monotonicMs } from "@emberlink/link";
import type { Page } from "playwright-core";
import sharp from "sharp";
import { describe, expect, test, vi } from "vitest";
import { pictureOf, startScriptedConsole, statusOf } from "../../../link/src/console/testing/scripted-feed.js";
import { eventually, silentAddress, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame, roomWith } from "../../../link/src/testing/frames.js";
import { EMBERLINK, start, workplace } from "../testing/command.js";
import { TABLET, useBrowser } from "./testing/browser.js";
import { click, pictureIs, pressByKeyboard, shows } from "./testing/looks.js";
import { type Rig, startCamera, startNetwork, startRig } from "./testing/rig.js";

const openPage = useBrowser();

describe("the picture", () => {
  /** The darkest and the brightest gray along a line across the picture, as it is on the screen. */
  async function graysAcross(page: Page, down: number): Promise<{ least: number; most: number }> {
    const { x, y, width, height } = (await page.locator(".frame canvas").boundingBox())!;
    const shot = await page.screenshot({ clip: { x: x + 10, y: y + down * height, width: width - 20, height: 1 } });
    const grays = await sharp(shot).greyscale().raw().toBuffer();
    return { least: Math.min(...grays), most: Math.max(...grays) };
  }

  test("each strip shows its age: a stale one dimmed and hatched, and one that never came blank", async (context) => {
    const { url, feed, time } = await startScriptedConsole();
    feed.event(statusOf("rover", time.nowMs));
    feed.picture(pictureOf(flatFrame(200), time.nowMs, [80, 2500, null]));
    const page = await openPage(context, url);
    await shows(page, ".strip-ages li", "80 ms", "2.5 s", "none");
    await shows(page, ".picture-age", /^–/);

    await eventually(async () => expect(await graysAcross(page, 0.3)).toEqual({ least: 200, most: 200 }));
    const [stale, blank] = [await graysAcross(page, 0.5), await graysAcross(page, 0.8)];
    expect(stale.most).toBeLessThan(130);
    expect(stale.most - stale.least).toBeGreaterThan(20);
    expect(blank.most).toBeLessThan(20);

    feed.picture(pictureOf(flatFrame(200), time.nowMs, [80, 140]));
    await shows(page, ".picture-age", "140 ms");
    const [ageSize, ...otherSizes] = await page.evaluate<number[]>(
      `[".picture-age", "body *:not(.picture-age)"].flatMap((s) => [...document.querySelectorAll(s)]).map((e) => parseFloat(getComputedStyle(e).fontSize))`,
    );
    expect(ageSize).toBeGreaterThan(Math.max(...otherSizes));

    feed.reset();
    feed.event(statusOf("rover", time.nowMs));
    await pictureIs(page, "blank");
  });

  test("a thermal picture has palettes, a scale in three units, its hot spot and the value under the pointer", async (context) => {
    const { url, feed, time } = await startScriptedConsole();
    feed.event(statusOf("rover", time.nowMs));
    feed.picture(pictureOf(roomWith(100, 19, 44), time.nowMs));
    const page = await openPage(context, url);
    await shows(page, ".thermal-scale span", "20 °C", "100 °C");
    const [frame, mark] = [
      (await page.locator(".frame").boundingBox())!,
      (await page.locator(".hot-spot").boundingBox())!,
    ];
    expect((mark.x + mark.width / 2 - frame.x) / frame.width).toBeCloseTo(19.5 / 80, 2);
    expect((mark.y + mark.height / 2 - frame.y) / frame.height).toBeCloseTo(44.5 / 60, 2);

    await page.getByRole("button", { name: "°F" }).click();
    await page.locator(".frame").hover();
    await shows(page, ".spot", "212.0 °F", "68.0 °F");
    await page.getByRole("button", { name: "Counts" }).click();
    await shows(page, ".hot-spot", "37315");

    feed.picture(pictureOf(roomWith(101, 40, 0), time.nowMs));
    await shows(page, ".hot-spot", "37415");
    expect((await page.locator(".hot-spot span").boundingBox())!.y).toBeGreaterThanOrEqual(frame.y);

    await page.getByLabel("Palette").selectOption("White hot");
    await eventually(async () => expect((await graysAcross(page, 0.2)).most).toBeLessThan(128));
    await page.getByLabel("Palette").selectOption("Black hot");
    await eventually(async () => expect((await graysAcross(page, 0.2)).least).toBeGreaterThan(128));
  });

  test("a stalled camera is told from a lost link, and both enter the timeline", async (context) => {
    const { url, camera, radio } = await startRig();
    const page = await openPage(context, url);
    await pictureIs(page, "live");
    camera.on = false;
    await shows(page, ".banner b", "Camera stalled");
    radio.on = false;
    await shows(page, ".banner b", "Link lost");
    await pictureIs(page, "stale");
    [camera.on, radio.on] = [true, true];
    await pictureIs(page, "live");
    await shows(page, ".banner");
    await page
      .locator(".happenings li", { hasText: /Link lost\s*for/ })
      .first()
      .waitFor();
  });

  test("after a sleep the picture is stale at once, by the page's own clock", async (context) => {
    const network = await startNetwork((await startRig()).url);
    const page = await openPage(context, network.url);
    await pictureIs(page, "live");
    const letThrough = network.hold("to the page");
    // In a sleep the wall clock runs on, and the monotonic one does not.
    await page.evaluate("{ const now = Date.now; Date.now = () => now() + 3_600_000; }");
    await shows(page, ".picture[data-state=stale] .picture-age", /^1 h/);
    letThrough();
    await pictureIs(page, "live");
  });

  test("a page whose script hangs is covered", async (context) => {
    const { url } = await startScriptedConsole();
    const page = await openPage(context, url);
    await page.locator(".top").waitFor();
    // By then the cover has been put off more than once, as on any page that has been open for a while.
    await page.evaluate("new Promise((done) => setTimeout(() => requestAnimationFrame(done), 600))");
    const devtools = await page.context().newCDPSession(page);
    let frame = "";
    devtools.on("Page.screencastFrame", ({ data, sessionId }) => {
      frame = data;
      devtools.send("Page.screencastFrameAck", { sessionId }).catch(() => {});
    });
    const redInTheMiddle = async (): Promise<number> => {
      const middle = { left: 170, top: 110, width: 20, height: 5 };
      const reds = await sharp(Buffer.from(frame, "base64")).extract(middle).extractChannel("red").raw().toBuffer();
      return Math.min(...reds);
    };
    await devtools.send("Page.startScreencast", { format: "png", maxWidth: 360 });
    await eventually(async () => expect(await redInTheMiddle()).toBeLessThan(50));
    page.evaluate("for (;;);").catch(() => {});
    await eventually(async () => expect(await redInTheMiddle()).toBeGreaterThan(150));
  });

  test("a page whose script runs but can no longer draw is covered too", async (context) => {
    const { url, feed, time } = await startScriptedConsole();
    feed.event(statusOf("rover", time.nowMs));
    const page = await openPage(context, url, { errors: /cannot draw/ });
    await page.locator(".robot").waitFor();
    await page.evaluate(`Array.prototype.sort = () => { throw new Error("cannot draw"); }; 0`);
    await eventually(async () =>
      expect(await page.evaluate(`getComputedStyle(document.querySelector(".frozen-guard")).opacity`)).toBe("1"),
    );
  });

  test("recv prints the address; killed, it leaves a stale page, which comes back with it and keeps its alerts and stop", async (context) => {
    const file = workplace();
    const { address, release } = await silentAddress();
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address() as { port: number };
    await Promise.all([release(), once(probe.close(), "close")]);
    const flags = ["--listen", address, "--key", file("key"), "--console", `${port}`];
    const recv = () => start(["env", `XDG_STATE_HOME=${file("state")}`, ...EMBERLINK, "recv", ...flags]);
    const first = recv();
    const { sender } = await startRobot(address);
    startCamera(sender);
    sender.alert("gas");
    const [, url] = await first.says(/console at (http:\/\/127\.0\.0\.1:\d+\/#token=\S+)/);

    const hosts = new Set<string>();
    const page = await openPage(context, url!, {
      prepare: async (page) => page.on("request", (each) => hosts.add(new URL(each.url()).host)),
    });
    await pictureIs(page, "live");
    await shows(page, ".alert-name", "gas");
    await eventually(() => expect(sender.status().pendingAlerts).toBe(0));
    first.child.kill("SIGKILL");
    await page.locator(".picture[data-state=stale] .banner", { hasText: "Receiver gone" }).waitFor();
    await page.keyboard.press("Escape");
    await shows(page, ".stop-step", /NOT sent/);

    await Promise.all([first.exited, page.goto("about:blank")]);
    const second = recv();
    await second.says(/console at/);
    await page.goto(url!);
    await pictureIs(page, "live");
    await shows(page, ".stop-step", /Stop sent/, /Confirmed by the robot/);
    await shows(page, ".alert-name", "gas");
    expect([...hosts]).toEqual([`127.0.0.1:${port}`]);

    second.child.kill("SIGTERM");
    expect(await second.exited).toBe(0);
    await shows(page, ".stop-step", /Stop sent/, "○ Was confirmed, not known now");
    recv();
    await pictureIs(page, "live");
    await shows(page, ".alert-name", "gas");
    await page.goto(`${url}x`);
    await shows(page, "h1", /no valid token/);
  });
});

describe("the panels", () => {
  const COUNT_TONES = `{
  const { start } = OscillatorNode.prototype;
  OscillatorNode.prototype.start = function (at) { window.tones = (window.tones ?? 0) + 1; start.call(this, at); };
}`;

  test("alerts fold, sound, show their still, and stay for every viewer until one acknowledges them", async (context) => {
    const { url, sender } = await startRig({ alertAbove: "50C" });
    for (let ppm = 1; ppm <= 40; ppm++) sender.alert("gas", { ppm });
    const [ann, bob] = [
      await openPage(context, url, { prepare: (page) => page.addInitScript(COUNT_TONES) }),
      await openPage(context, url),
    ];
    await shows(ann, ".alert:has-text('gas') .alert-count", "×40");
    await shows(ann, ".alert:has(.still canvas) :is(.alert-data, .alert-age)", /°C, above 50.0 °C/, /s ago/);
    expect(await ann.evaluate("window.tones")).toBeUndefined();
    await pressByKeyboard(ann, "Sound off");
    await ann.waitForFunction(() => "tones" in globalThis);

    await bob.reload();
    await pressByKeyboard(bob, "Acknowledge gas");
    for (const page of [ann, bob]) await shows(page, ".alert-name", "hot-spot");
  });

  test("telemetry shows objects, ages, stalls and backfill, and whatever a robot sends stays text", async (context) => {
    const { url, feed, time } = await startScriptedConsole();
    const markup = "<img src=x onerror=alert(1)>";
    const tell = (ageMs: number, event: object): void =>
      feed.event({
        robot: markup,
        monotonicMs: time.nowMs,
        atMs: time.nowMs - ageMs,
        ageMs,
        ageMaxMs: ageMs,
        ...event,
      } as LinkEvent);
    for (const agoMs of [3000, 2000, 1000]) feed.event(statusOf(markup, time.nowMs - agoMs, { lowBandwidth: true }));
    tell(1500, { type: "telemetry", name: "battery", value: { percent: 87, volts: 24.1 } });
    tell(9000, { type: "backfill", name: "battery", value: { percent: 90, volts: 24.5 } });
    tell(4000, { type: "telemetry", name: markup, value: markup });
    tell(4000, { type: "stall", kind: "telemetry", name: markup, medianPeriodMs: 100, thresholdMs: 500 });
    tell(500, { type: "miss", name: "detect", budgetMs: 250, stage: "work" });
    tell(0, { type: "alert", id: "1", name: markup, data: { [markup]: markup } });
    const page = await openPage(context, url);

    await shows(page, "[data-name=battery] :is(bdi, .age)", "battery", "1.5 s", "percent", "87", "volts", "24.1");
    await shows(page, "[data-name=battery] .sparkline .backfill", "", "");
    await shows(page, ".reading[data-current=false] :is(bdi, .age)", markup, markup, "stalled 4.0 s");
    await shows(page, ".happenings bdi", "detect missed 250 ms", "Low-bandwidth mode", `${markup} stalled`);
    expect(await page.locator(".lane i").count()).toBe(3);
    await shows(page, ".link-plots figure:has(canvas) b", "peak 100 ms", "36 · 363 kbps", "2 ms", "0%");
    await shows(page, "h1, .alert-name", markup, markup);
    expect(await page.locator("img[src=x]").count()).toBe(0);
  });

  test("a stream is shown, weighted and paused from the page", async (context) => {
    const { url, sender } = await startRig({ streams: { camera: {}, rear: {} } });
    startCamera(sender, "rear");
    const page = await openPage(context, url);
    await pressByKeyboard(page, "Show rear");
    await page.locator(".picture[data-stream=rear][data-state=live]").waitFor();
    await page.getByLabel("Weight of rear").selectOption("3");
    await pressByKeyboard(page, "Pause rear");
    await shows(page, ".banner b", "Stream paused");
    await eventually(() => expect(sender.status().streams[1]).toMatchObject({ weight: 3, paused: true }));
  });

  test("a fleet shows as tiles, worst first, which fit a tablet and open by keyboard", async (context) => {
    const { url, feed, time } = await startScriptedConsole();
    const stalled = [{ ...statusOf("", 0).streams[0]!, camera: "stalled" as const }];
    const fleet = { ant: {}, bee: {}, cat: { streams: stalled }, dog: { link: "lost" as const } };
    for (const [robot, changes] of Object.entries(fleet)) {
      feed.event(statusOf(robot, time.nowMs, changes));
      feed.picture({ ...pictureOf(flatFrame(99), time.nowMs, [robot < "c" ? 100 : 5000]), robot });
    }
    feed.event({
      type: "alert",
      robot: "bee",
      id: "1",
      name: "gas",
      data: null,
      ageMs: 0,
      ageMaxMs: 0,
      monotonicMs: time.nowMs,
    });
    const page = await openPage(context, url, { viewport: TABLET, hasTouch: true });
    await shows(page, ".tile-name", "dog", "cat", "bee", "ant");
    await shows(page, ".tile:has(.veil) :is(.chip, .picture-age)", "Link lost", "5.0 s", "Camera stalled", "5.0 s");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(TABLET.width);

    await pressByKeyboard(page, /^cat/);
    await shows(page, "h1, .banner b", "cat", "Camera stalled");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(TABLET.width);
    await page.getByRole("button", { name: "All robots" }).tap();
    await shows(page, "h1", "4 robots");
  });
});

describe("driving", () => {
  /** The deadman is so long that only the console can be what halts the robot. */
  const PATIENT = { commands: { drive: { budgetMs: 5000, deadmanMs: 100_000 } } };
  const AT_REST = { forward: 0, turn: 0 };
  const FAKE_GAMEPAD = `
  window.pad = { index: 0, connected: true, mapping: "standard", axes: [0, 0], buttons: [{}, { pressed: false }] };
  navigator.getGamepads = () => [window.pad];`;

  function follow({ sender }: Rig) {
    const commands: CommandEvent[] = [];
    sender.on("command", (command) => commands.push(command));
    const moves = (data: object): void => expect(commands.at(-1)?.data).toEqual(data);
    return {
      commands,
      halts: () => eventually(() => moves(AT_REST)),
      /** A page that was kept waiting lets go of its controls, so on a busy machine it may take several tries. */
      setsOff: (data: object, press: () => Promise<unknown>) =>
        eventually(async () => {
          await press();
          await vi.waitFor(() => moves(data), { timeout: 2000, interval: 10 });
        }),
    };
  }

  async function hold(page: Page, ...keys: string[]): Promise<void> {
    for (const key of keys) await page.keyboard.up(key);
    for (const key of keys) await page.keyboard.down(key);
  }

  async function takeControl(page: Page): Promise<void> {
    await pictureIs(page, "live");
    await click(page, "Take control");
    await shows(page, ".drive-holder", "You have control");
  }

  test("keys and the gamepad drive, and every way of letting go halts the robot", async (context) => {
    const rig = await startRig(PATIENT);
    const { setsOff, halts } = follow(rig);
    const page = await openPage(context, rig.url, { prepare: (page) => page.addInitScript(FAKE_GAMEPAD) });
    await pressByKeyboard(page, "Take control");
    const ahead = () => setsOff({ forward: 1, turn: 0 }, () => hold(page, "w"));
    const setHidden = (hidden: boolean) =>
      page.evaluate(`Object.defineProperty(document, "hidden", { value: ${hidden}, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"))`);

    await setsOff({ forward: -1, turn: 1 }, () => hold(page, "s", "ArrowRight"));
    for (const key of ["s", "ArrowRight"]) await page.keyboard.up(key);
    await halts();

    await ahead();
    await page.evaluate(`dispatchEvent(new Event("blur"))`);
    await halts();
    await page.evaluate(`dispatchEvent(new Event("focus"))`);

    // An open list takes all keys, so the page would never hear of the release.
    await ahead();
    await page.getByLabel("Palette").click();
    await page.keyboard.up("w");
    await halts();
    await page.getByRole("heading", { name: "Drive" }).click();
    await page.evaluate("document.activeElement.blur()");

    await ahead();
    await setHidden(true);
    await halts();
    await setHidden(false);

    await ahead();
    rig.camera.on = false;
    await shows(page, ".drive-state", "The picture is stale");
    await halts();
    rig.camera.on = true;
    // A key that is still down, and repeats, counts no more.
    await pictureIs(page, "live");
    await page.keyboard.down("w");
    await setsOff({ forward: 0, turn: 1 }, () => hold(page, "d"));
    for (const key of ["w", "d"]) await page.keyboard.up(key);

    await setsOff({ forward: 1, turn: -0.5 }, () =>
      page.evaluate("pad.axes = [0, 0]; new Promise((done) => setTimeout(() => done((pad.axes = [-0.575, -1])), 60))"),
    );
    await page.evaluate("pad.connected = false");
    await halts();
    await page.evaluate("pad.connected = pad.buttons[1].pressed = true");
    await eventually(() => expect(rig.sender.status().stop).not.toBeNull());
  });

  test("one viewer has control and keeps it across a reload; any can stop, and sees it sent before it is confirmed", async (context) => {
    const rig = await startRig(PATIENT);
    const { setsOff, halts } = follow(rig);
    const [ann, bob] = [
      await openPage(context, rig.url),
      await openPage(context, rig.url, { viewport: TABLET, hasTouch: true }),
    ];
    await takeControl(ann);
    await shows(bob, ".drive-holder", "Another viewer has control");
    await setsOff({ forward: 1, turn: 0 }, () => hold(ann, "w"));
    await ann.reload();
    await halts();
    await shows(ann, ".drive-holder", "You have control");

    rig.radio.on = false;
    await bob.getByRole("button", { name: "Stop" }).tap();
    for (const page of [ann, bob]) await shows(page, ".stop-step", "✓ Stop sent", "○ Not confirmed yet");
    rig.radio.on = true;
    await shows(bob, ".stop-step", "✓ Stop sent", "✓ Confirmed by the robot");
    expect(rig.sender.status().stop).not.toBeNull();
    // A release has a deadline of its own.
    await eventually(async () => {
      await ann
        .getByRole("button", { name: "Release" })
        .dispatchEvent("click", {}, { timeout: 5000 })
        .catch(() => {});
      await vi.waitFor(() => expect(rig.sender.status().stop).toBeNull(), 2000);
    });

    await click(ann, "Give up control");
    await takeControl(bob);
    const touch = await bob.context().newCDPSession(bob);
    const lift = () => touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await setsOff({ forward: 0, turn: -1 }, async () => {
      await lift().catch(() => {});
      const { x, y } = (await bob.getByLabel("Drive left").boundingBox())!;
      await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: x + 9, y: y + 9 }] });
    });
    await lift();
    await halts();
  });

  test("a stalled socket flushes no old key presses, and the picture age that is sent is the page's", async (context) => {
    const rig = await startRig(PATIENT);
    const { commands, setsOff, halts } = follow(rig);
    const given = vi.spyOn(rig.receiver, "command");
    const network = await startNetwork(rig.url);
    const page = await openPage(context, network.url);
    await takeControl(page);

    // The receiver's picture stays fresh while the page's ages.
    await eventually(async () => {
      await setsOff({ forward: 1, turn: 0 }, () => hold(page, "w"));
      const letThrough = network.hold("to the page");
      await halts();
      letThrough();
      expect(Math.max(...given.mock.calls.map(([, , , options]) => options?.pictureAgeMaxMs ?? 0))).toBeGreaterThan(
        800,
      );
    });
    await page.keyboard.up("w");

    const letThrough = await eventually(async () => {
      await shows(page, ".drive-state", "W A S D or arrows");
      const letThrough = network.hold("to the server");
      await hold(page, "s");
      const pressed = await page
        .getByText("Forward -1")
        .waitFor({ timeout: 1000 })
        .then(() => true, letThrough);
      await page.keyboard.up("s");
      expect(pressed).toBe(true);
      return letThrough;
    });
    const [before, releasedAtMs] = [commands.length, monotonicMs()];
    await eventually(() => expect(monotonicMs() - releasedAtMs).toBeGreaterThan(600));
    letThrough();
    await setsOff({ forward: 0, turn: 1 }, () => hold(page, "d"));
    expect(commands.slice(before).map(({ data }) => data)).not.toContainEqual({ forward: -1, turn: 0 });
  });

  test("on a slow link a robot with no deadman is halted, and is stopped when it refuses that", async (context) => {
    const rig = await startRig({ commands: { drive: { budgetMs: 30_000 } } }, 100);
    const { setsOff, halts } = follow(rig);
    const delivered = new Set<string>();
    rig.receiver.on("outcome", ({ id, outcome }) => outcome === "delivered" && delivered.add(id));
    const given = vi.spyOn(rig.receiver, "command");
    const page = await openPage(context, rig.url);
    await takeControl(page);
    await setsOff({ forward: 1, turn: 0 }, () => hold(page, "w"));
    await page.keyboard.up("w");
    await halts();
    await eventually(() => expect(delivered).toContain(given.mock.results.at(-1)!.value));
    expect(rig.receiver.status().stop).toBeNull();

    // No picture that has crossed this link is so new.
    rig.sender.configure({ commands: { drive: { budgetMs: 500, maxPictureAgeMs: 50 } } });
    await eventually(() => expect(rig.receiver.commands()).toMatchObject([{ budgetMs: 500 }]));
    given.mockClear();
    await eventually(async () => {
      await hold(page, "w");
      expect(given).toHaveBeenCalled();
    });
    await page.keyboard.up("w");
    await shows(page, ".stop-step", "✓ Stop sent", "✓ Confirmed by the robot");
    expect(rig.sender.status().stop).not.toBeNull();
  });
});
