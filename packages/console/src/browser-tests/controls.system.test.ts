import { setTimeout as sleep } from "node:timers/promises";
import { monotonicMs } from "@emberlink/link";
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import { eventually, startRobot } from "../../../link/src/testing/ends.js";
import { PHONE, TABLET, useBrowser } from "../testing/browser.js";
import { COMMANDS, startControlledRobot } from "../testing/controlled-robot.js";
import { FAKE_GAMEPAD, fingersOn, hold, middleOf, placeOn, takeControl } from "../testing/driving.js";
import { startNetwork } from "../testing/live-console.js";
import { click, pressByKeyboard, shows } from "../testing/page-checks.js";
import { cutTexts, layoutFaults } from "../web/testing/layout-faults.js";

const openPage = useBrowser();

const STILL = { x: 0, y: 0 };
const prepare = (page: Page) => page.addInitScript(FAKE_GAMEPAD);
const stateIs = (page: Page, name: string, text: string | RegExp) =>
  shows(page, `[data-name=${name}] .control-state`, text);
const noteIs = (page: Page, name: string, text: string | RegExp) =>
  shows(page, `[data-name=${name}] [role=status]`, text);

/** A page that is kept waiting sends nothing late, so on a busy machine it may take several tries. */
function until(act: () => Promise<unknown>, check: () => unknown): Promise<unknown> {
  return eventually(async () => {
    await act();
    await vi.waitFor(check, { timeout: 2500, interval: 10 });
  });
}

test("a switch and a choice show what the robot reports, apart from what was asked for, and a refusal's reason", async (context) => {
  const { url, sender, radio, got, audited } = await startControlledRobot();
  const page = await openPage(context, url);
  await stateIs(page, "light", "No report");
  expect(await page.locator(".control :is(button, input):enabled").count()).toBe(0);
  await takeControl(page);
  sender.telemetry("light", false);
  const on = () => page.getByRole("button", { name: "On", exact: true }).click();
  await until(on, () => expect(got("light").at(-1)).toBe(true));
  await noteIs(page, "light", "Asked for On, delivered");
  await shows(page, "[data-name=light] :is(.control-state, [aria-pressed=true])", "Is Off", "Off");
  sender.telemetry("light", true);
  await shows(page, "[data-name=light] :is(.control-state, [aria-pressed=true], [role=status])", "Is On", "On", "");
  sender.telemetry("light", false);
  await shows(page, "[data-name=light] :is(.control-state, [data-asked=true], [role=status])", "Is Off", "");
  sender.telemetry("light", true);

  sender.telemetry("gear", 3);
  await stateIs(page, "gear", "Reports 3, which is not one of the options");
  sender.on("command", (command) => sender.refuse(command, "<b>too steep</b>"));
  await until(
    () => pressByKeyboard(page, "Fast"),
    () => expect(got("gear").at(-1)).toBe("high"),
  );
  await noteIs(page, "gear", "Refused: <b>too steep</b>");
  expect(Object.fromEntries(audited)).toEqual({ light: true, gear: "high" });

  radio.on = false;
  await stateIs(page, "light", /^Was On, .* ago$/);
  expect(await page.locator(".control :is(button:enabled, [aria-pressed=true])").count()).toBe(0);
});

test("a state holds however old it is, in the telemetry too, until the robot restarts", async (context) => {
  const { url, sender, radio, camera } = await startControlledRobot();
  const page = await openPage(context, url);
  const madeAtMs = monotonicMs() - 60_000;
  for (const name of ["light", "battery"]) sender.telemetry(name, true, { madeAtMs });
  await stateIs(page, "light", "Is On");
  await shows(page, ".reading:not([data-name=thermal])[data-current=true] .name", "light");

  camera.on = false;
  await sender.close();
  const { sender: restarted } = await startRobot(radio.address, {
    commands: { ...COMMANDS, new: { control: "button" } },
  });
  await page.locator(".control[data-name=new]").waitFor();
  expect(await page.locator("[data-name=light][data-current=true]").count()).toBe(0);
  restarted.telemetry("light", true, { madeAtMs: monotonicMs() });
  await stateIs(page, "light", "Is On");
});

test("a scroll that starts on a slider sends nothing, and a turn of the screen or a new declaration ends a hold", async (context) => {
  const { url, sender, got } = await startControlledRobot();
  const page = await openPage(context, url, { viewport: PHONE, hasTouch: true });
  await takeControl(page);
  const fingers = await fingersOn(page);
  const slider = page.getByRole("slider");
  await slider.scrollIntoViewIfNeeded();
  const { x, y } = await middleOf(slider);
  for (const px of [0, 20, 40, 60, 60]) await fingers.put(1, { x: x + 100 + px / 10, y: y + px });
  await fingers.lift(1);
  await until(
    () => slider.tap(),
    () => expect(new Set(got("zoom"))).toEqual(new Set([6])),
  );

  const push = async (): Promise<void> => {
    await fingers.lift(1);
    await page.getByLabel("Camera head", { exact: true }).scrollIntoViewIfNeeded();
    await fingers.put(1, await placeOn(page, "Camera head", 1, 0));
  };
  for (const interrupt of [
    () => sender.set("commands.head.control.gamepad", "dpad"),
    () => page.setViewportSize({ width: PHONE.height, height: PHONE.width }),
  ]) {
    await until(push, () => expect(got("head").at(-1)).toEqual({ x: 1, y: 0 }));
    await interrupt();
    await eventually(() => expect(got("head").at(-1)).toEqual(STILL));
  }
});

test("a button waits for its confirmation, is sent once, and says when it did not arrive", async (context) => {
  const { url, sender, receiver, radio, got } = await startControlledRobot();
  const given = vi.spyOn(receiver, "command");
  const network = await startNetwork(url);
  const page = await openPage(context, network.url);
  await takeControl(page);
  await page.getByRole("button", { name: "Drop the relay" }).dblclick();
  await page.keyboard.press("1");
  await shows(page, ".confirmation :focus", "Cancel");
  const drop = page.locator(".control[data-name=drop]");
  await drop.evaluate((item) => {
    const before = item.clientHeight;
    const note = () =>
      item.hasAttribute("data-shrunk") || item.setAttribute("data-shrunk", `${before - item.clientHeight}`);
    new MutationObserver(note).observe(item, { childList: true });
  });
  await page.keyboard.press("Enter");
  await shows(page, ".confirmation");
  // Or the second half of a double click would land on the next control.
  expect(await drop.getAttribute("data-shrunk")).toBe("0");
  await page.keyboard.press("1");
  await page.locator(".confirmation").waitFor();
  await page.getByRole("button", { name: "Stop" }).click();
  await noteIs(page, "drop", "Disabled while the stop holds");
  await shows(page, ".control button:enabled, .confirmation", "Off", "On");
  expect(given).not.toHaveBeenCalled();
  await until(
    () => page.keyboard.press("l"),
    () => expect([got("light")[0], sender.status().stop]).toEqual([true, expect.anything()]),
  );
  await click(page, "Release");

  const confirm = async (): Promise<void> => {
    await click(page, "Drop the relay");
    await page.getByRole("button", { name: "Confirm", disabled: false }).press("Enter");
  };
  await until(confirm, () => expect(got("drop")).toEqual([null]));
  await noteIs(page, "drop", "Pressed, delivered");

  const letThrough = network.hold("to the server");
  await click(page, "Horn");
  await noteIs(page, "horn", /did not answer|^Not sent/);
  letThrough();
  await noteIs(page, "horn", /^Not sent/);

  radio.toRobot.on = false;
  await click(page, "Horn");
  await sleep(1100);
  radio.toRobot.on = true;
  await noteIs(page, "horn", /Did not arrive in time|^Not sent/);
  expect([got("horn"), got("drop")]).toEqual([[], [null]]);
});

test("a dragged slider sends few values and its last one last, and the arrow keys move it only after Tab", async (context) => {
  const { url, sender, got, audited } = await startControlledRobot();
  const page = await openPage(context, url);
  await takeControl(page);
  sender.telemetry("zoom", 12.5);
  await stateIs(page, "zoom", "Reports 12.5 ×, which is out of range");
  sender.on("command", ({ name, data }) => name === "zoom" && sender.telemetry(name, data));
  const slider = page.getByRole("slider", { name: "Zoom" });
  const { x, y } = await middleOf(slider);
  const startedAtMs = performance.now();
  const drag = async (): Promise<void> => {
    await page.mouse.move(x - 100, y);
    await page.mouse.down();
    await page.mouse.move(x + 200, y, { steps: 30 });
    await page.mouse.up();
  };
  await until(drag, () => expect(audited.at(-1)).toEqual(["zoom", 11]));
  expect(got("zoom").at(-1)).toBe(11);
  expect(got("zoom").length).toBeLessThanOrEqual((performance.now() - startedAtMs) / 200);
  await stateIs(page, "zoom", "Is 11 ×");

  await until(
    () => hold(page, "ArrowLeft"),
    () => expect(got("drive")).toContainEqual({ forward: 0, turn: -0.5 }),
  );
  await page.keyboard.up("ArrowLeft");
  await until(
    () => slider.press("ArrowDown"),
    () => expect(got("zoom").at(-1)).toBe(10.9),
  );
  await until(
    () => page.keyboard.press("q"),
    () => expect(got("zoom").at(-1)).toBe(10.8),
  );
  expect(got("drive")).not.toContainEqual({ forward: -0.5, turn: 0 });
});

test("a binding needs a new press, with no modifier and outside any field", async (context) => {
  const { url, got } = await startControlledRobot();
  const page = await openPage(context, url, { prepare });
  await page.locator(".control").first().waitFor();
  await page.evaluate("pad.buttons[2].pressed = true; pad.axes = [0, 0, 1, 0]");
  await page.keyboard.down("h");
  await takeControl(page);
  await page.keyboard.down("h");
  await page.keyboard.up("h");
  for (const modifier of ["Shift", "Alt", "Meta"]) await page.keyboard.press(`${modifier}+KeyH`);
  await page.evaluate(`document.body.appendChild(document.createElement("input")).focus()`);
  await page.keyboard.type("hliw");
  expect(await page.inputValue("body > input")).toBe("hliw");
  await page.evaluate("document.activeElement.remove()");
  await until(
    () => page.keyboard.press("g"),
    () => expect(got("gear")[0]).toBe("low"),
  );
  expect(["horn", "light", "head", "drive"].flatMap(got)).toEqual([]);

  const pressAnew = () =>
    page.evaluate(`pad.buttons[2].pressed = false; pad.axes = [];
      new Promise((done) => setTimeout(() => done((pad.buttons[2].pressed = true), (pad.axes = [0, 0, 0, -1])), 60))`);
  await until(pressAnew, () => expect([got("light")[0], got("head").at(-1)]).toEqual([true, { x: 0, y: 1 }]));
  await page.evaluate("pad.connected = false");
  await eventually(() => expect(got("head").at(-1)).toEqual(STILL));
  await until(
    () => hold(page, "j"),
    () => expect(got("head").at(-1)).toEqual({ x: -1, y: 0 }),
  );
  await page.evaluate(`dispatchEvent(new Event("blur"))`);
  await eventually(() => expect(got("head").at(-1)).toEqual(STILL));
});

test("one thumb drives while the other works a pad, a button or a slider, and a pad that is safe works during a stop", async (context) => {
  const { url, sender, got } = await startControlledRobot();
  const page = await openPage(context, url, { viewport: TABLET, hasTouch: true });
  await takeControl(page);
  const fingers = await fingersOn(page);
  const both = async (): Promise<void> => {
    for (const finger of [1, 2]) await fingers.lift(finger);
    await fingers.put(1, await placeOn(page, "Drive stick", 0, 1));
    await fingers.put(2, await placeOn(page, "Camera head", 1, 0));
  };
  const lastAre = (forward: number, head: object) => () =>
    expect([got("drive").at(-1), got("head").at(-1)]).toEqual([{ forward, turn: 0 }, head]);
  await until(both, lastAre(0.5, { x: 1, y: 0 }));
  await until(async () => both().then(() => fingers.lift(2)), lastAre(0.5, STILL));
  const tap = async (): Promise<void> => {
    await fingers.put(2, await middleOf(page.getByRole("button", { name: "On", exact: true })));
    await fingers.lift(2);
  };
  await until(tap, () => expect(got("light")).toEqual([true]));
  const slide = async (): Promise<void> => {
    await page.getByRole("slider").scrollIntoViewIfNeeded();
    const { x, y } = await middleOf(page.getByRole("slider"));
    for (const slidPx of [0, 30, 100, 200]) await fingers.put(2, { x: x + slidPx, y });
    await fingers.lift(2);
  };
  await until(slide, () => expect(got("zoom").at(-1)).toBe(11));

  await fingers.lift(1);
  await page.keyboard.press("Escape");
  await eventually(() => expect(sender.status().stop).not.toBeNull());
  await page.setViewportSize({ width: PHONE.height, height: PHONE.width });
  const leftThumb = async (): Promise<void> => {
    await fingers.lift(1);
    await fingers.put(1, await placeOn(page, "Camera head, for the left thumb", 0, -1));
  };
  await until(leftThumb, () => expect(got("head").at(-1)).toEqual({ x: 0, y: -1 }));
  await click(page, "Give up control");
  await eventually(() => expect(got("head").at(-1)).toEqual(STILL));
});

test("a robot with controls and no drive has its control lock among them", async (context) => {
  const { url, receiver, got } = await startControlledRobot();
  const commands = receiver.commands.bind(receiver);
  vi.spyOn(receiver, "commands").mockImplementation((robot) => commands(robot).filter(({ name }) => name !== "drive"));
  const page = await openPage(context, url);
  await shows(page, ".drive, .controls .drive-holder", "Nobody has control");
  await takeControl(page);
  await until(
    () => click(page, "Horn"),
    () => expect(got("horn")).toContain(null),
  );
});

test("labels of any kind stay text, and break no layout", async (context) => {
  const labels = ["<img src=x onerror=alert(1)>", "W".repeat(64), "\u202eמצלמה קדמית של הרובוט"];
  const options = labels.map((label, value) => ({ label, value }));
  const relabelled = Object.entries(COMMANDS).flatMap(([name, rule], index) =>
    "control" in rule ? [[name, { control: { ...rule.control, label: labels[index % 3] } }]] : [],
  );
  const mode = { control: { kind: "choice", label: labels[1], options } };
  const { url, sender } = await startControlledRobot({ ...Object.fromEntries(relabelled), mode });
  const page = await openPage(context, url, { viewport: PHONE, hasTouch: true });
  await takeControl(page);
  sender.telemetry("light", "W".repeat(200));
  await shows(page, "[data-name=mode] button", ...labels);
  await stateIs(page, "light", /^Reports "W+…, which is not true or false$/);
  expect(await page.locator(".controls img").count()).toBe(0);
  for (const size of [PHONE, { width: 640, height: 360 }]) {
    await page.setViewportSize(size);
    expect(await page.evaluate(layoutFaults, [".picture .picture-age", ".stop-button", ".drive .stick"])).toEqual([]);
    expect(await page.evaluate(cutTexts)).toEqual([]);
    const overflowing = (all: Element[]) => all.filter((each) => each.scrollWidth > each.clientWidth + 1).length;
    expect(await page.locator(".control, .control button").evaluateAll(overflowing)).toBe(0);
  }
});
