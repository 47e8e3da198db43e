import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { TABLET, useBrowser } from "../testing/browser.js";
import {
  FAKE_GAMEPAD,
  fingersOn,
  followMotors,
  hold,
  middleOf,
  PATIENT,
  placeOn,
  pushStick,
  takeControl,
} from "../testing/driving.js";
import { startLiveConsole } from "../testing/live-console.js";
import { click, pictureIs, pressByKeyboard, shows } from "../testing/page-checks.js";

const openPage = useBrowser();

const TOUCH = { viewport: TABLET, hasTouch: true };

test("keys and the gamepad drive, at half speed to begin with, and every way of letting go halts the robot", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { commands, setsOff, halts } = followMotors(live.sender);
  const page = await openPage(context, live.url, { prepare: (page) => page.addInitScript(FAKE_GAMEPAD) });
  await pressByKeyboard(page, "Take control");
  const ahead = () => setsOff("ahead", () => hold(page, "w"));
  const setHidden = (hidden: boolean) =>
    page.evaluate(`Object.defineProperty(document, "hidden", { value: ${hidden}, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"))`);

  await setsOff("back right", () => hold(page, "s", "ArrowRight"));
  expect(commands).toContainEqual({ forward: -0.5, turn: 0.5 });
  for (const key of ["s", "ArrowRight"]) await page.keyboard.up(key);
  await halts();

  await ahead();
  await page.evaluate(`dispatchEvent(new Event("blur"))`);
  await halts();
  await page.evaluate(`dispatchEvent(new Event("focus"))`);

  await ahead();
  await setHidden(true);
  await halts();
  await setHidden(false);

  await ahead();
  live.camera.on = false;
  await shows(page, ".drive-state", "The picture is stale");
  await halts();
  live.camera.on = true;
  // A key that is still down, and repeats, counts no more.
  await pictureIs(page, "live");
  await page.keyboard.down("w");
  await setsOff("right", () => hold(page, "d"));
  for (const key of ["w", "d"]) await page.keyboard.up(key);

  await click(page, "100%");
  await setsOff("ahead left", () => pushStick(page, -0.575, -1));
  expect(commands).toContainEqual({ forward: 1, turn: -0.5 });
  await page.evaluate("pad.connected = false");
  await halts();
  await page.evaluate("pad.connected = pad.buttons[1].pressed = true");
  await eventually(() => expect(live.sender.status().stop).not.toBeNull());
});

test("with the speed in focus, an arrow drives and leaves the speed alone", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { commands, setsOff } = followMotors(live.sender);
  const page = await openPage(context, live.url);
  await takeControl(page);
  await pressByKeyboard(page, "25%");
  await setsOff("back", () => hold(page, "ArrowDown"));
  expect(new Set(commands.map(({ forward }) => forward).filter(Boolean))).toEqual(new Set([-0.25]));
});

test("a finger drives in proportion on the stick, also beyond its edge, and a second finger does not take it over", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { commands, received, setsOff, halts } = followMotors(live.sender);
  const page = await openPage(context, live.url, TOUCH);
  await takeControl(page);
  await click(page, "100%");
  const fingers = await fingersOn(page);
  const at = (right: number, up: number) => placeOn(page, "Drive stick", right, up);
  const slide = (right: number, up: number, expected: object) =>
    eventually(async () => {
      await setsOff("ahead", async () => {
        await fingers.lift(1);
        // A thumb that is a little off the line still goes straight.
        await fingers.put(1, await at(0.1, 0.3));
      });
      await fingers.put(1, await at(right, up));
      await vi.waitFor(() => expect(commands.at(-1)).toEqual(expected));
    });
  await slide(0, 0.55, { forward: expect.closeTo(0.5, 1), turn: 0 });
  await slide(-2.5, -1, { forward: -1, turn: -1 });
  await fingers.put(2, await at(1, 1));
  await fingers.lift(1);
  await halts();
  expect(received).not.toContain("ahead right");
});

test("the mouse drives only while it is down on its arrow", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { setsOff, halts } = followMotors(live.sender);
  const page = await openPage(context, live.url);
  await takeControl(page);
  const up = await middleOf(page.getByLabel("Drive forward"));
  const aside = { x: up.x - 150, y: up.y };
  const click = async (): Promise<void> => {
    await page.mouse.up();
    await page.mouse.move(up.x, up.y);
    await page.mouse.down();
  };
  await setsOff("ahead", click);
  await page.mouse.move(aside.x, aside.y);
  await halts();
  await setsOff("ahead", click);
  await page.mouse.down({ button: "right" });
  await page.mouse.up();
  await halts();
});

test("one viewer has control, and keeps it across a reload and against a copy of its tab", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { setsOff, halts } = followMotors(live.sender);
  const ann = await openPage(context, live.url);
  await takeControl(ann);
  await setsOff("ahead", () => hold(ann, "w"));
  await ann.reload();
  await halts();
  await shows(ann, ".drive-holder", "You have control");

  // Like "Duplicate tab", this gives the new tab a copy of the first one's session storage.
  const [copy] = await Promise.all([ann.waitForEvent("popup"), ann.evaluate("void open(location.href)")]);
  await copy.locator(".drive-holder").waitFor();
  expect(await copy.innerText(".drive-holder")).toBe("Another viewer has control");
  await click(ann, "Give up control");
  await takeControl(copy);
});

test("neither a second click nor Space gives up control", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const { setsOff } = followMotors(live.sender);
  const page = await openPage(context, live.url);
  await pictureIs(page, "live");
  const { x, y } = await middleOf(page.getByRole("button", { name: "Take control", disabled: false }));
  for (const again of [() => page.mouse.click(x, y), () => page.keyboard.press("Space")]) {
    await page.mouse.click(x, y);
    await shows(page, ".drive-holder", "You have control");
    await again();
    await setsOff("ahead", () => hold(page, "w"));
    await page.keyboard.up("w");
    await sleep(400);
    expect(await page.innerText(".drive-holder")).toBe("You have control");
  }
});

test("the second half of a double click is kept from a control that has moved under it", async (context) => {
  const live = await startLiveConsole(PATIENT);
  const given = vi.spyOn(live.receiver, "command");
  const page = await openPage(context, live.url);
  await takeControl(page);
  live.sender.alert("gas");
  await page.getByRole("button", { name: "Acknowledge gas", disabled: false }).waitFor();
  // In one step of the page's, so that a busy machine cannot pull the two halves apart.
  await page.evaluate(`(async () => {
    const at = { clientX: 9, clientY: 9, bubbles: true, detail: 1 };
    const second = new PointerEvent("pointerdown", { ...at, pointerId: 1, buttons: 1 });
    document.querySelector(".acknowledge").dispatchEvent(new MouseEvent("click", at));
    while (document.querySelector(".alert")) await new Promise(requestAnimationFrame);
    document.querySelector("[aria-label='Drive forward']").dispatchEvent(second);
  })()`);
  await followMotors(live.sender).setsOff("back", () => hold(page, "s"));
  expect(given.mock.calls[0]![2]).toMatchObject({ forward: -0.5 });
});
