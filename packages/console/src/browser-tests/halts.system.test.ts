import { setTimeout as sleep } from "node:timers/promises";
import { monotonicMs } from "@emberlink/link";
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { TABLET, useBrowser } from "../testing/browser.js";
import {
  FAKE_GAMEPAD,
  fingersOn,
  followMotors,
  hold,
  PATIENT,
  placeOn,
  pushStick,
  takeControl,
} from "../testing/driving.js";
import { type LiveConsole, type Network, startLiveConsole, startNetwork } from "../testing/live-console.js";
import { pictureIs, shows } from "../testing/page-checks.js";

const openPage = useBrowser();

/** Long enough for a key that still counted to be repeated several times. */
const WATCH_MS = 1200;
const RULE = { budgetMs: 1000, deadmanMs: 1000, maxPictureAgeMs: 1200 };

type ScriptedPage = LiveConsole & { readonly network: Network };

/** Each returns the function that ends it. */
const FAULTS: Record<string, (scripted: ScriptedPage) => () => unknown> = {
  "a cut": ({ radio }) => switchOff(radio),
  "a cut towards the robot": ({ radio }) => switchOff(radio.toRobot),
  "a cut from the robot": ({ radio }) => switchOff(radio.fromRobot),
  "a stalled connection from the browser": ({ network }) => network.hold("to the server"),
  "a stalled connection to the browser": ({ network }) => network.hold("to the page"),
  "a stalled camera": ({ camera }) => switchOff(camera),
};

function switchOff(part: { on: boolean }): () => void {
  part.on = false;
  return () => {
    part.on = true;
  };
}

test("after any halt a key that is still held moves nothing, and a new press does", async (context) => {
  const live = await startLiveConsole({ commands: { drive: RULE } });
  const { received, setsOff, halts } = followMotors(live.sender);
  const network = await startNetwork(live.url);
  const page = await openPage(context, network.url);
  await takeControl(page);
  for (const [name, begin] of Object.entries(FAULTS)) {
    await setsOff("ahead", () => hold(page, "w"));
    const sincePress = received.length;
    const end = begin({ ...live, network });
    await halts();
    end();
    await pictureIs(page, "live");
    await sleep(WATCH_MS);
    expect.soft(received.slice(sincePress).join(" "), name).not.toMatch(/(failsafe|rest).*ahead/);
  }
  await setsOff("ahead", () => hold(page, "w"));
});

test("nor does a finger or a stick, and the page says why", async (context) => {
  const live = await startLiveConsole({ commands: { drive: { ...RULE, maxPictureAgeMs: 2000 } } });
  const { received, setsOff, halts } = followMotors(live.sender);
  const prepare = (page: Page) => page.addInitScript(FAKE_GAMEPAD);
  const page = await openPage(context, live.url, { viewport: TABLET, hasTouch: true, prepare });
  await takeControl(page);
  const fingers = await fingersOn(page);
  const touch = async (): Promise<void> => {
    await fingers.lift(1);
    await fingers.put(1, await placeOn(page, "Drive stick", 0, 1));
  };
  for (const [name, press] of Object.entries({ finger: touch, stick: () => pushStick(page, 0, -1) })) {
    await setsOff("ahead", press);
    const sincePress = received.length;
    const end = switchOff(live.radio.toRobot);
    await halts();
    end();
    await sleep(WATCH_MS);
    expect.soft(received.slice(sincePress).join(" "), name).not.toMatch(/(failsafe|rest).*ahead/);
  }

  live.sender.removeAllListeners("command");
  await eventually(async () => {
    await hold(page, "w");
    await page.getByText(/Halted: no program on the robot listens/).waitFor({ timeout: 2000 });
  });
});

test("a stalled socket flushes no old key presses, and the picture age that is sent is the page's", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { received, setsOff, halts } = followMotors(live.sender);
  const given = vi.spyOn(live.receiver, "command");
  const network = await startNetwork(live.url);
  const page = await openPage(context, network.url);
  await takeControl(page);

  // The receiver's picture stays fresh while the page's ages.
  await eventually(async () => {
    await setsOff("ahead", () => hold(page, "w"));
    const letThrough = network.hold("to the page");
    await halts();
    letThrough();
    expect(Math.max(...given.mock.calls.map(([, , , options]) => options?.pictureAgeMaxMs ?? 0))).toBeGreaterThan(800);
  });
  await page.keyboard.up("w");

  const letThrough = await eventually(async () => {
    await page.locator(".pad[data-enabled=true]").waitFor();
    const letThrough = network.hold("to the server");
    await hold(page, "s");
    const pressed = await page
      .getByText("Forward -0.5")
      .waitFor({ timeout: 1000 })
      .then(() => true, letThrough);
    await page.keyboard.up("s");
    expect(pressed).toBe(true);
    return letThrough;
  });
  const [before, releasedAtMs] = [received.length, monotonicMs()];
  await eventually(() => expect(monotonicMs() - releasedAtMs).toBeGreaterThan(600));
  letThrough();
  await setsOff("right", () => hold(page, "d"));
  expect(received.slice(before)).not.toContain("back");
});

test("on a slow link a robot with no deadman is halted, and is stopped when it refuses that", async (context) => {
  const live = await startLiveConsole({ commands: { drive: { budgetMs: 30_000, deadmanMs: "off" } } }, 100);
  const { setsOff, halts } = followMotors(live.sender);
  const delivered = new Set<string>();
  live.receiver.on("outcome", ({ id, outcome }) => outcome === "delivered" && delivered.add(id));
  const given = vi.spyOn(live.receiver, "command");
  const page = await openPage(context, live.url);
  await takeControl(page);
  await setsOff("ahead", () => hold(page, "w"));
  await page.keyboard.up("w");
  await halts();
  await eventually(() => expect(delivered).toContain(given.mock.results.at(-1)!.value));
  expect(live.receiver.status().stop).toBeNull();

  // No picture that has crossed this link is so new.
  live.sender.configure({ commands: { drive: { budgetMs: 500, deadmanMs: "off", maxPictureAgeMs: 50 } } });
  await eventually(() => expect(live.receiver.commands()).toMatchObject([{ budgetMs: 500 }]));
  given.mockClear();
  await eventually(async () => {
    await hold(page, "w");
    expect(given).toHaveBeenCalled();
  });
  await page.keyboard.up("w");
  await shows(page, ".stop-step", "✓ Stop sent", "✓ Confirmed by the robot");
  expect(live.sender.status().stop).not.toBeNull();
});
