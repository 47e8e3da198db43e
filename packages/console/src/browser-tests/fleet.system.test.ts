import { expect, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { useBrowser } from "../testing/browser.js";
import { click, pictureIs, shows } from "../testing/page-checks.js";
import { pictureOf, statusOf } from "../testing/scripted-console.js";
import { startScriptedPage } from "../testing/scripted-page.js";

const openPage = useBrowser();

const SIX = ["ant", "bee", "cat", "dog", "eel", "fox"];

test.for(["live", "replay"] as const)("%s: six tiles fit 1280x800, and Back returns to them", async (mode, context) => {
  const { url, backend, time, alert } = await startScriptedPage(mode, "ant");
  for (const robot of SIX) {
    backend.event(statusOf(robot, time.nowMs, { stop: { id: robot, confirmed: true } }));
    backend.picture({ ...pictureOf(flatFrame(99), time.nowMs), robot });
  }
  alert("gas");
  const page = await openPage(context, url, { viewport: { width: 1280, height: 800 } });
  await shows(page, ".tile:has(canvas) .tile-name", ...SIX);
  const bottoms = await page
    .locator(".tile")
    .evaluateAll((tiles) => tiles.map((tile) => tile.getBoundingClientRect().bottom));
  expect(Math.max(...bottoms)).toBeLessThanOrEqual(800);

  await click(page, "cat");
  await page.reload();
  await shows(page, "h1", "cat");
  await page.goBack();
  await shows(page, "h1", "6 robots");
  await page.goForward();
  await click(page, "All robots");
  await page.waitForFunction(() => history.state === null);
  await click(page, "dog");
  await shows(page, "h1", "dog");
  await page.goBack();
  await shows(page, "h1", "6 robots");
});

test("Release all releases each robot's own stop, and names those that it cannot reach", async (context) => {
  const { url, backend, time, controls } = await startScriptedPage("live");
  for (const [robot, link] of [
    ["ant", "up"],
    ["bee", "lost"],
    ["cat", "up"],
  ] as const)
    backend.event(statusOf(robot, time.nowMs, { link, stop: { id: `stop of ${robot}`, confirmed: true } }));
  const page = await openPage(context, url);
  await click(page, "Release all");
  await shows(page, ".notice", "Not released, because the link is down: bee");
  await eventually(() => expect(controls.release).toHaveBeenCalledTimes(2));
  for (const robot of ["ant", "cat"])
    expect(controls.release).toHaveBeenCalledWith(robot, `stop of ${robot}`, expect.anything());
});

test("a handshake with the wrong key or version is shown apart from silence, alone and in a fleet", async (context) => {
  const { url, backend, time, status } = await startScriptedPage("live");
  const stranger = "192.0.2.7:5600";
  const wrongKey = /192\.0\.2\.7:5600 is connecting with a key that this receiver does not have/;
  status({ link: "waiting" });
  const page = await openPage(context, url);
  await shows(page, ".banner :is(b, span)", "Waiting for the robot", /NAT.*--relay/);
  status({ link: "waiting", stranger });
  await shows(page, ".banner :is(b, span)", "A robot has the wrong key", wrongKey);
  status({ link: "lost", stranger });
  await shows(page, ".banner :is(b, span)", "Link lost", wrongKey);
  status({ link: "lost", robotKey: "retired" });
  await shows(page, ".banner :is(b, span)", "Old key refused", /no command or stop reaches it/);
  status({ link: "waiting", otherVersion: 1 });
  await shows(page, ".banner :is(b, span)", "Versions differ", /version 1 .* Upgrade/);

  backend.event(statusOf("ant", time.nowMs, { link: "waiting", stranger }));
  await shows(page, ".fleet > .banner", wrongKey);
  await shows(page, ".tile .chip", "Versions differ", "Waiting for the robot");
});

test("a closed link shows its reason, alone and in a fleet, and its picture still turns stale", async (context) => {
  const { url, backend, time, status } = await startScriptedPage("live");
  const page = await openPage(context, url);
  await pictureIs(page, "live");
  time.nowMs += 3000;
  status({ link: "lost", closeReason: "shutdown" });
  await shows(page, ".link-chips .chip, .banner b", "Link closed", "Sender shut down");
  await shows(page, ".timeline-entries p", /Link closed ongoing · the sender shut down/);
  await pictureIs(page, "stale");
  status({ link: "lost", closeReason: "key_revoked", stranger: "192.0.2.7:5600" });
  await shows(page, ".banner :is(b, span)", "Key revoked", /refuses the robot's key/);

  backend.event(statusOf("ant", time.nowMs, { link: "lost", closeReason: "key_changed" }));
  backend.event(statusOf("bee", time.nowMs, { link: "lost" }));
  await shows(page, ".tile .chip", "Key changed", "Link lost", "Key revoked");
});
