import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Download, Page } from "playwright-core";
import sharp from "sharp";
import { expect, test } from "vitest";
import { eventually, startRobot } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { useBrowser } from "../testing/browser.js";
import { startLiveConsole } from "../testing/live-console.js";
import { click, pictureIs, shows } from "../testing/page-checks.js";
import { Team } from "../testing/team.js";

const openPage = useBrowser();

const MARKUP = "<img src=x onerror=alert(1)> журнал.html";
const PHOTO = "Take a full-quality photo";

async function download(page: Page, button: string): Promise<Download> {
  const [started] = await Promise.all([page.waitForEvent("download"), click(page, button)]);
  return started;
}

test("a robot that shares nothing gets only a photo button, which a viewer lacks", async (context) => {
  const team = new Team();
  const { url } = await startLiveConsole({}, 0, { usersFile: team.usersFile });
  const page = await openPage(context, await team.add(url, "ann", "driver"));
  await pictureIs(page, "live");
  expect(await page.locator(".files, .downloads").count()).toBe(0);
  const photo = await download(page, PHOTO);
  expect(photo.suggestedFilename()).toMatch(/^rover-camera-\d{4}-.*Z\.png$/);
  expect(await sharp(await photo.path()).metadata()).toMatchObject({ width: 80, height: 60, depth: "ushort" });
  await shows(page, ".download-status", /^Captured .* old on arrival$/);

  await team.change("ann", { role: "viewer" });
  await page.getByRole("button", { name: PHOTO }).waitFor({ state: "detached" });
});

test("the shared folder is browsed, long lists scroll, and a name stays text", async (context) => {
  const share = scratchFolder({ [MARKUP]: "<script>alert(1)</script>" });
  mkdirSync(join(share, "logs"));
  for (let n = 1; n <= 1000; n++) writeFileSync(join(share, "logs", `run-${n}`), "");
  utimesSync(join(share, "logs", "run-7"), 0, new Date("2100-03-04T12:00Z"));
  const page = await openPage(context, (await startLiveConsole({ share })).url, { locale: "en-GB", timezoneId: "UTC" });
  await click(page, "Browse");
  await shows(page, ".file-name bdi", "logs", MARKUP);
  const saved = await download(page, `Download ${MARKUP}`);
  expect(saved.suggestedFilename()).toBe("_img src=x onerror=alert(1)_ журнал.html");
  expect(readFileSync(await saved.path(), "utf8")).toBe("<script>alert(1)</script>");
  await shows(page, ".download bdi, .download-status", MARKUP, "Downloaded 25 B, checked");

  await click(page, "Open logs");
  await shows(page, ".file-entries li:first-child bdi", "run-1");
  await page.locator(".file-entries").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await shows(page, ".file-entries li:last-child bdi", "run-1000");
  expect(await page.locator(".file-entries li").count()).toBeLessThan(30);
  await click(page, "Newest");
  await shows(page, ".file-entries li:first-child .file-name > *", "run-7", "0 B · 4 Mar 2100, 12:00");
  await click(page, "Up");
  await shows(page, ".folder-path", "/");
});

test("a download shows its progress and outlasts the robot's restart, and one that changes or is cancelled is not saved", async (context) => {
  const content = randomBytes(400_000);
  const share = scratchFolder({ bag: content, large: "" });
  truncateSync(join(share, "large"), 2 ** 31);
  const { url, radio, sender, camera } = await startLiveConsole({ share, rung: 72 });
  const page = await openPage(context, url);
  await click(page, "Browse");
  const bag = await download(page, "Download bag");
  radio.on = false;
  await shows(page, ".download-status", /^\d+% of 400 kB · waiting for the link$/);
  camera.on = false;
  await sender.close();
  radio.on = true;
  await startRobot(radio.address, { share, rung: 900 });
  expect(readFileSync(await bag.path()).equals(content)).toBe(true);
  await click(page, "Clear bag");

  const changed = await download(page, "Download large");
  await page.keyboard.press("Escape");
  await shows(page, ".stop-step", /Stop sent/, /Confirmed by the robot/);
  appendFileSync(join(share, "large"), "more");
  await shows(page, ".download-status", /^Failed: .* has changed/);
  expect(await changed.failure()).not.toBeNull();

  const cancelled = await download(page, "Download large");
  await click(page, "Cancel large");
  expect(await cancelled.failure()).not.toBeNull();
  await eventually(async () => expect(await page.locator("progress").count()).toBe(0));
});
