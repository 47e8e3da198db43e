import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { FORMAT_1 } from "../../../link/src/recording/testing/sample.js";
import { scratchFile } from "../../../link/src/sources/testing/files.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { useBrowser } from "../console/testing/browser.js";
import { consoleOf } from "../console/testing/console-address.js";
import { emberlink } from "../testing/command.js";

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
  await says(".replay-command", /ant.*drive {"forward":1}/s);
  expect(await page.locator(".alert, .banner").count()).toBe(0);
  expect(await page.getByRole("button", { name: /stop|control/i }).count()).toBe(0);

  await page.keyboard.press("Space");
  await says(".replay-position", /^0:04.6 /);
  replay.child.kill("SIGINT");
  expect(await replay.exited).toBe(0);
});
