import { readFileSync } from "node:fs";
import { encodePicture } from "@emberlink/adapters/mcap";
import { expect, test } from "vitest";
import { FORMAT_1, thermalFrame } from "../../../adapters/src/mcap/testing/sample.js";
import { aged, scriptedRun, statusOf } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { teamRun } from "../../../adapters/src/mcap/testing/team-run.js";
import { useBrowser } from "../../../console/src/testing/browser.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { scratchFile } from "../../../sources/src/testing/files.js";
import { emberlink } from "../testing/command.js";
import { consoleOf } from "../testing/console-address.js";

const openPage = useBrowser();

test("a cut recording plays, marked as a replay, and a pause shows the ages of that moment", async (context) => {
  const whole = readFileSync(FORMAT_1);
  const replay = emberlink("replay", scratchFile("<b>run.mcap", whole.subarray(0, whole.indexOf('"type":"revoked"'))));
  const page = await openPage(context, await consoleOf(replay));
  const says = (selector, pattern) => eventually(async () => expect(await page.innerText(selector)).toMatch(pattern));
  const press = (name) => page.getByRole("button", { name }).first().click();

  // It starts by itself, and pauses at the end.
  await press("16×");
  await says(".replay-position", /^0:04.6 \/ 0:04.6$/);
  await says(".replay-toggle", /Play/);
  await says(".replay", /Not live.*<b>run.mcap.*cut short/s);
  expect(await page.title()).toContain("REPLAY");

  await page.getByRole("slider").fill("3700");
  await page.getByText("bee", { exact: true }).first().click();
  await says(".picture-age", /^2.8 s$/);
  await says(".banner", /Link lost/);
  await page.getByRole("slider").fill("700");
  await says(".picture-age", /^800 ms$/);
  await says(".replay-position", /^0:00.7 /);
  await eventually(async () => expect(await page.locator(".alert, .banner").count()).toBe(0));
  expect(await page.getByRole("button", { name: /stop|control/i }).count()).toBe(0);

  await eventually(async () => expect(await page.locator(".seek-track .seek-outage").count()).toBe(1));
  await press("All robots");
  await page.locator(".tile", { hasText: "ant" }).click();
  await says(".replay-command", /ant.*drive {"forward":1}.*Did not arrive in time/s);
  await eventually(async () => expect(await page.locator(".seek-track .seek-outage").count()).toBe(0));

  await page.keyboard.press("Space");
  await says(".replay-position", /^0:04.6 /);
  replay.child.kill("SIGINT");
  expect(await replay.exited).toBe(0);
});

test("a row of the audit log leads to its moment, which shows who had control, as text", async (context) => {
  const page = await openPage(context, await consoleOf(emberlink("replay", scratchFile("run.mcap", teamRun()))));
  const says = (selector, pattern) => eventually(async () => expect(await page.innerText(selector)).toMatch(pattern));
  const press = (name) => page.getByRole("button", { name }).click();
  await press("Audit");
  await press("asked to release the stop");
  await says(".replay-holder", /^<b>bo.*\shad control$/s);
  await press("ana set Lamp to true");
  await says(".replay-holder", /^ana\shad control$/);
  await press("ana signed in");
  await eventually(async () => expect(await page.locator(".replay-holder").count()).toBe(0));
});

/** A minute in which the picture is always from 80 to 180 ms old. No alert comes on a step of the slider. */
async function steadyRun() {
  const [file, view] = [await encodePicture(thermalFrame(0)), { ...thermalFrame(0), stream: "thermal", ageMs: 80 }];
  const alerts = { 10050: "gas", 25050: "hot-spot", 40050: "<b>fire" };
  const run = scriptedRun(60, (recorder, atMs) => {
    if (atMs % 100 === 0) recorder.picture("ant", view, file);
    if (atMs % 250 === 0) recorder.event(statusOf("ant", "up", [view], atMs));
    const name = alerts[atMs];
    const data = name === "hot-spot" ? { value: 61.25, unit: "C", threshold: 50, x: 7, y: 9 } : null;
    if (name) recorder.event({ type: "alert", robot: "ant", id: name, name, data, ...aged(atMs, 50) });
  });
  return scratchFile("run.mcap", Buffer.concat([...run]));
}

test("an investigator finds each alert by mark, row and key, skips, pauses, and sees the run's ages in fast play", async (context) => {
  const page = await openPage(context, await consoleOf(emberlink("replay", await steadyRun())), { hasTouch: true });
  const says = (selector, pattern) => eventually(async () => expect(await page.innerText(selector)).toMatch(pattern));
  const button = (name) => page.getByRole("button", { name });
  const landsOn = async (name, time, alerts) => {
    await says(".replay-log [aria-current=true]", name);
    await says(".replay-position", time);
    await says(".replay-toggle", "Play");
    await eventually(async () => expect(await page.locator(".alert").count()).toBe(alerts));
  };
  // Left of the mark's middle, where the slider alone would stop short of the alert.
  const besideMark = async (index) => {
    const [mark, bar] = [page.locator(".seek-track .seek-alert").nth(index), page.getByRole("slider")];
    await bar.scrollIntoViewIfNeeded();
    const [{ x }, { y, height }] = [await mark.boundingBox(), await bar.boundingBox()];
    return [x + 1, y + height / 2];
  };

  await says(".replay-log ol", /gas.*hot-spot 61.3 °C, above 50.0 °C, at \(7, 9\).*<b>fire/s);
  await page.mouse.click(...(await besideMark(1)));
  await landsOn("hot-spot", "0:25.0 ", 2);
  await page.touchscreen.tap(...(await besideMark(0)));
  await landsOn("gas", "0:10.0 ", 1);
  await page.keyboard.type("nn");
  await landsOn("fire", "0:40.0 ", 3);
  await page.keyboard.press("p");
  await landsOn("hot-spot", "0:25.0 ", 2);
  await page.locator(".replay-log").getByRole("button", { name: "gas" }).tap();
  await landsOn("gas", "0:10.0 ", 1);

  await page.keyboard.type("llljj");
  await page.keyboard.press("ArrowRight");
  await button("Forward 10 seconds").dblclick();
  await says(".replay-position", "0:40.1 ");

  // A button that has the focus does not take Space.
  await button("Play").click();
  await says(".replay-toggle", "Pause");
  await button("0.25×").click();
  await page.keyboard.press("Space");
  await says(".replay-toggle", "Play");

  await page.getByRole("slider").fill("0");
  await button("16×").click();
  await says(".replay-position", "0:00.0 ");
  await page.evaluate(() => {
    window.ages = new Set();
    const note = () => window.ages.add(document.querySelector(".picture-age")?.textContent);
    new MutationObserver(note).observe(document.body, { subtree: true, characterData: true, childList: true });
  });
  await page.keyboard.press("k");
  await says(".replay-position", /^0:59.7 /);
  const ages = await page.evaluate(() => [...window.ages]);
  expect(ages.length).toBeGreaterThan(1);
  expect(ages.filter((age) => !/^([89]\d|1[0-7]\d|180) ms$/.test(age))).toEqual([]);
});
