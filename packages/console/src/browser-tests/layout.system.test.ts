import type { Page, ViewportSize as Size } from "playwright-core";
import { expect, inject, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { LAPTOP, PHONE, TABLET, useBrowser } from "../testing/browser.js";
import { fingersOn, followMotors, PATIENT, placeOn, takeControl } from "../testing/driving.js";
import { startLiveConsole } from "../testing/live-console.js";
import { click, shows } from "../testing/page-checks.js";
import { statusOf } from "../testing/scripted-console.js";
import { crowd, longName, MODES, startScriptedPage } from "../testing/scripted-page.js";
import { cutTexts, layoutFaults } from "../web/testing/layout-faults.js";

const openPage = useBrowser();

const turned = ({ width, height }: Size): Size => ({ width: height, height: width });
const DEVICES = [PHONE, TABLET, LAPTOP].flatMap((size) => [size, turned(size)]);
/** Those of common screens, and both sides of the widths at which the layout changes. */
const WIDTHS = [360, 430, 559, 560, 640, 700, 768, 899, 900, 1024, 1280, 1920, 2560];
const SHAPES = [9 / 16, 3 / 4, 4 / 3];
const SWEEP: readonly Size[] = [
  // The soak tries each width in every shape, and other runs in one of them.
  ...WIDTHS.flatMap((width, i) =>
    (inject("soak") ? SHAPES : [SHAPES[i % SHAPES.length]]).map((shape) => ({
      width,
      height: Math.round(width * shape),
    })),
  ),
  ...DEVICES,
  ...[
    { width: 360, height: 640 },
    { width: 1024, height: 700 },
    { width: 1280, height: 1024 },
    { width: 2560, height: 1080 },
  ],
];

/** Unlike `setViewportSize`, this leaves the browser's window alone, and so takes a fraction of the time. */
async function resizerOf(page: Page): Promise<(size: Size) => Promise<unknown>> {
  const devtools = await page.context().newCDPSession(page);
  return async (size) => {
    await devtools.send("Emulation.setDeviceMetricsOverride", {
      ...size,
      deviceScaleFactor: 1,
      mobile: false,
      dontSetVisibleSize: true,
    });
    expect(await page.evaluate("({ width: innerWidth, height: innerHeight })")).toEqual(size);
  };
}

function isDrawn(page: Page, { width, height }: Size): Promise<void> {
  return page.locator(`.picture canvas[width="${width}"][height="${height}"]`).first().waitFor();
}

test.for(MODES)(
  "%s: at every size the picture is large, its age and the stop are in view, and nothing scrolls sideways",
  async (mode, context) => {
    const scripted = await startScriptedPage(mode, longName("rover"));
    crowd(scripted);
    scripted.backend.event(statusOf("other", scripted.time.nowMs));
    const page = await openPage(context, scripted.url, { hasTouch: true });
    await click(page, longName("rover"));
    const needed = [".picture .picture-age", ".stop-state", ...(mode === "replay" ? [] : [".stop-button"])];
    const resize = await resizerOf(page);
    const faults: string[] = [];
    for (const source of [
      { width: 80, height: 60 },
      { width: 160, height: 90 },
    ]) {
      scripted.show(source.width, source.height);
      await isDrawn(page, source);
      for (const size of SWEEP) {
        await resize(size);
        for (const fault of await page.evaluate(layoutFaults, needed))
          faults.push(`${source.width}x${source.height} on ${size.width}x${size.height}: ${fault}`);
      }
    }
    expect(faults).toEqual([]);
  },
);

test.for(["live", "demo"] as const)("%s: no news moves the pad, the picture or the stop", async (mode, context) => {
  const scripted = await startScriptedPage(mode);
  const page = await openPage(context, scripted.url, { hasTouch: true });
  await isDrawn(page, { width: 80, height: 60 });
  const resize = await resizerOf(page);
  const places = async (): Promise<unknown[]> => {
    const found = [];
    for (const size of [...DEVICES, { width: 360, height: 640 }]) {
      await resize(size);
      const boxes = await page
        .locator(".pad, .picture:first-child .frame, .stop-button")
        .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
      found.push({ size, boxes });
    }
    return found;
  };
  const before = await places();
  await click(page, "Take control");
  crowd(scripted);
  await shows(page, ".drive-holder, .drive-state", "You have control", "A stop holds");
  await page.locator(".picture:first-child .thermal-scale").waitFor();
  expect(await places()).toEqual(before);
});

test("a camera that changes shape does not move the pad from under a finger", async (context) => {
  const { url, sender, camera } = await startLiveConsole(PATIENT);
  const { setsOff } = followMotors(sender);
  camera.on = false;
  let [height, count] = [60, 0];
  const timer = setInterval(() => sender.offerFrame(flatFrame(count++ % 200, 80, height)), 100);
  context.onTestFinished(() => clearInterval(timer));
  const page = await openPage(context, url, { viewport: PHONE, hasTouch: true });
  await takeControl(page);
  const fingers = await fingersOn(page);
  const forward = () => placeOn(page, "Drive stick", 0, 1);
  // A page that is kept waiting ends the press, and is then free to move the pad.
  await eventually(async () => {
    await fingers.lift(1);
    height = 60;
    await isDrawn(page, { width: 80, height });
    await page.locator('.robot[style*="1.33"]').waitFor();
    const before = await forward();
    await setsOff("ahead", async () => {
      await fingers.lift(1);
      await fingers.put(1, before);
    });
    height = 40;
    await isDrawn(page, { width: 80, height });
    expect([await forward(), await page.getAttribute(".stick", "data-held")]).toEqual([before, "true"]);
  });
});

test.for(MODES)(
  "%s: nothing needs a hover, and long names and numbers can be read on a phone",
  async (mode, context) => {
    const scripted = await startScriptedPage(mode, longName("rover"));
    crowd(scripted);
    const page = await openPage(context, scripted.url, { viewport: PHONE, hasTouch: true });
    await page.locator(".reading").scrollIntoViewIfNeeded();
    await shows(page, ".reading .value", "-51.47781234", "9007199254740991");
    expect(await page.evaluate(cutTexts)).toEqual([]);
    expect(await page.locator("body [title]").count()).toBe(0);
    for (const [selector, name] of [
      ["h1 bdi", "rover"],
      [".picture:first-child h2", "front"],
    ] as const) {
      await page.locator(selector).tap();
      await shows(page, ".notice", longName(name));
    }
  },
);
