import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import { eventually, startPair } from "../../../link/src/testing/ends.js";
import { receiverBackend } from "../server/receiver-backend.js";
import { serveConsole } from "../server/server.js";
import { PHONE, useBrowser } from "../testing/browser.js";
import { fingersOn, followMotors, middleOf, PATIENT, placeOn, takeControl } from "../testing/driving.js";
import { type LiveConsole, startLiveConsole } from "../testing/live-console.js";
import { pictureIs, shows } from "../testing/page-checks.js";
import { startScriptedConsole, statusOf } from "../testing/scripted-console.js";

const openPage = useBrowser();

const ON_PHONE = { viewport: PHONE, hasTouch: true, isMobile: true };

function isStopped({ sender }: LiveConsole): Promise<void> {
  return eventually(() => expect(sender.status().stop).not.toBeNull());
}

async function release(page: Page, { sender }: LiveConsole): Promise<void> {
  // A release has a deadline of its own.
  await eventually(async () => {
    const button = page.getByRole("button", { name: "Release" });
    await button.dispatchEvent("click", {}, { timeout: 5000 }).catch(() => {});
    await vi.waitFor(() => expect(sender.status().stop).toBeNull(), 2000);
  });
  await shows(page, ".stop-step");
}

test("any viewer can stop, and sees it sent before it is confirmed", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const [ann, bob] = [await openPage(context, live.url), await openPage(context, live.url, ON_PHONE)];
  await takeControl(ann);
  const button = bob.getByRole("button", { name: "Stop" });
  const before = await button.boundingBox();
  live.radio.on = false;
  await button.tap();
  for (const page of [ann, bob]) await shows(page, ".stop-step", "✓ Stop sent", "○ Not confirmed yet");
  live.radio.on = true;
  await shows(bob, ".stop-step", "✓ Stop sent", "✓ Confirmed by the robot");
  await isStopped(live);
  // A second tap must find the stop where the first did, and never the release.
  expect(await button.boundingBox()).toEqual(before);
  await release(ann, live);
});

test("a second finger stops the robot while the first drives, and the first drives no more after the release", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { received, setsOff } = followMotors(live.sender);
  const page = await openPage(context, live.url, ON_PHONE);
  await takeControl(page);
  const fingers = await fingersOn(page);
  await setsOff("ahead", async () => {
    await fingers.lift(1);
    await fingers.put(1, await placeOn(page, "Drive stick", 0, 1));
  });
  await fingers.put(2, await middleOf(page.getByRole("button", { name: "Stop" })));
  await fingers.lift(2);
  await isStopped(live);
  const sinceStop = received.length;
  await release(page, live);
  await sleep(500);
  expect(received.slice(sinceStop)).not.toContain("ahead");
});

test("a tap or a click that slides stops the robot, and so does the keyboard on the button, each once", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const given = vi.spyOn(live.receiver, "stop");
  const page = await openPage(context, live.url, ON_PHONE);
  await pictureIs(page, "live");
  const fingers = await fingersOn(page);
  const button = page.getByRole("button", { name: "Stop" });
  const { x, y } = await middleOf(button);
  const ways = [
    async () => {
      for (const slidPx of [0, 10, 20]) await fingers.put(1, { x, y: y + slidPx });
      await fingers.lift(1);
    },
    () => button.press("Enter"),
    async () => {
      await page.mouse.move(x, y);
      await page.mouse.down();
      await page.mouse.move(x, y + 80);
      await page.mouse.up();
    },
    () => button.click(),
  ];
  for (const stop of ways) {
    await stop();
    await isStopped(live);
    await release(page, live);
  }
  expect(given).toHaveBeenCalledTimes(ways.length);
});

test("no control opens a list or a menu that would take Esc", async (context) => {
  const live = await startLiveConsole({ ...PATIENT, streams: { camera: {}, rear: {} } });
  const page = await openPage(context, live.url);
  await pictureIs(page, "live");
  for (const label of ["Speed", "Palette", /^Weight of rear/]) {
    await page.getByLabel(label).click();
    await page.keyboard.press("Escape");
    await isStopped(live);
    await release(page, live);
  }
  const menu = `document.body.dispatchEvent(new MouseEvent("contextmenu", { bubbles: true, cancelable: true }))`;
  expect([await page.locator("select").count(), await page.evaluate(menu)]).toEqual([0, false]);
});

test("a page that was turned away takes no stop, and shows one that it still holds", async (context) => {
  const { receiver, sender } = await startPair();
  const given = vi.spyOn(receiver, "stop");
  const serve = async (letter: string, port = 0) => {
    const listen = { host: "127.0.0.1", port };
    const server = await serveConsole({ backend: receiverBackend(receiver), listen, token: letter.repeat(32) });
    context.onTestFinished(server.close);
    return server;
  };
  const first = await serve("a");
  const port = Number(new URL(first.url).port);
  const page = await openPage(context, first.url);
  await shows(page, ".top .chip", "Link up");
  await first.close();
  const second = await serve("b", port);
  await shows(page, "h1", /no valid token/);
  await page.keyboard.press("Escape");
  await page.goto(second.url);
  await shows(page, ".top .chip", "Link up");
  expect(given).not.toHaveBeenCalled();

  await second.close();
  await shows(page, ".top .chip", "Receiver gone");
  await page.keyboard.press("Escape");
  const third = await serve("c", port);
  await shows(page, ".connect-screen .warn", /Stop NOT sent/);
  await page.goto(third.url);
  await eventually(() => expect(sender.status().stop).not.toBeNull());
});

test("a stop looks done only once the vehicle has obeyed, and a stop that cannot be stored is reported", async (context) => {
  const { url, backend, time } = await startScriptedConsole();
  const emit = (vehicle: "commanded" | "obeyed" | "refused" | "silent" | "ignored", stateError: string | null = null) =>
    backend.event(statusOf("drone", time.nowMs, { stop: { id: "a", confirmed: true, vehicle }, stateError }));
  const page = await openPage(context, url);
  const words = { commanded: /not obeyed yet/, refused: /REFUSED/, silent: /not answer/, ignored: /not told/ } as const;
  for (const vehicle of ["commanded", "refused", "silent", "ignored"] as const) {
    emit(vehicle);
    await shows(page, ".stop-state[data-done=false] .stop-step[data-done=false]", words[vehicle]);
  }
  emit("obeyed", "the disk is full");
  await shows(page, ".stop-state[data-done=true] .stop-step", "✓ Stop sent", "✓ The vehicle obeyed");
  await shows(page, ".state-error", /could lose stops and alerts: the disk is full/);

  emit("refused");
  backend.event(statusOf("rover", time.nowMs, { stop: { id: "b", confirmed: true } }));
  await shows(page, ".top .chip, .stop-step", "1 in trouble", "✓ Stop sent to 2", "○ Confirmed by 1 of them");
  await shows(page, ".tile-foot .warn", "Stop: The vehicle REFUSED", "Stop: Confirmed by the robot");
});
