import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { PHONE, useBrowser } from "../testing/browser.js";
import { followMotors, hold, PATIENT, takeControl } from "../testing/driving.js";
import { startLiveConsole } from "../testing/live-console.js";
import { click, pictureIs, shows } from "../testing/page-checks.js";
import { Team } from "../testing/team.js";
import { layoutFaults } from "../web/testing/layout-faults.js";

const openPage = useBrowser();

const MARKUP = `<img src=x onerror="alert(1)">${"W".repeat(30)}`;
/** Keeps the page's own socket, so that a test can send on it what the page never would. */
const KEEP_SOCKET = `{
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (data) { window.socket = this; send.call(this, data); };
}`;

async function startTeam(served = {}) {
  const team = new Team();
  const live = await startLiveConsole(PATIENT, 0, { usersFile: team.usersFile, ...served });
  return { ...live, team, motors: followMotors(live.sender), linkOf: (...user) => team.add(live.url, ...user) };
}

/** Another site, whose page has one iframe for the address in its query. */
async function startSite() {
  const server = createServer(({ url }, response) => {
    const src = new URL(url, "http://site").searchParams.get("src");
    response.setHeader("Content-Type", "text/html").end(`<iframe width="480" height="360" src="${src}"></iframe>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://localhost:${server.address().port}`;
  return { origin, showing: (src) => `${origin}/?${new URLSearchParams({ src })}` };
}

test("a viewer watches and can stop, a hand-made drive message is refused, and removal closes the page", async (context) => {
  const { linkOf, team, sender, receiver, motors } = await startTeam();
  sender.alert("gas");
  const prepare = (page) => page.addInitScript(KEEP_SOCKET);
  const page = await openPage(context, await linkOf("vic", "viewer"), { prepare });
  await pictureIs(page, "live");
  await shows(page, ".alert-name", "gas");
  await shows(page, ".watchers li", "vicyou · viewer");
  await hold(page, "w");
  const drive = { type: "drive", robot: "rover", gesture: 1, forward: 1, turn: 0, madeAtMs: 0, pictureAgeMaxMs: 0 };
  for (const message of [{ type: "take", robot: "rover" }, drive])
    await page.evaluate((text) => window.socket.send(text), JSON.stringify(message));
  await shows(page, ".notice", "that takes the role driver, and yours is viewer");
  await shows(page, ".drive-holder", "Nobody has control");

  await page.keyboard.press("Escape");
  await eventually(() => expect(receiver.status().stop?.confirmed).toBe(true));
  await page.locator(".stop-state[data-done=true]").waitFor();
  expect(await page.getByRole("button", { name: /control|Release|Acknowledge|Pause/, disabled: false }).count()).toBe(
    0,
  );
  expect(motors.commands).toEqual([]);

  await team.remove("vic");
  await shows(page, "h1", "This address has no valid token");
  expect(await page.locator("canvas").count()).toBe(0);
});

test("a driver asks for control and is handed it, an admin takes it, and names stay text", async (context) => {
  const { linkOf, motors } = await startTeam();
  const ana = await openPage(context, await linkOf("ana", "driver"), { viewport: PHONE });
  await takeControl(ana);
  const ben = await openPage(context, await linkOf(MARKUP, "driver"));
  await shows(ben, ".drive-holder", "ana has control");
  await shows(ben, ".holder-actions button", "Ask");
  await click(ben, "Ask");
  await shows(ana, ".drive-holder", `${MARKUP} asks`);
  await shows(ana, ".watchers bdi", MARKUP, "ana");
  expect(await ana.evaluate(layoutFaults, [".stop-button", ".holder-actions"])).toEqual([]);
  await click(ana, "Keep");
  await shows(ben, ".notice", "Control stays with ana.");
  await click(ben, "Ask");
  await click(ana, "Hand over");
  await shows(ben, ".drive-holder", "You have control");
  await ana.close();

  const eve = await openPage(context, await linkOf("eve", "admin"));
  await shows(eve, ".drive-holder", `${MARKUP} has control`);
  await motors.setsOff("ahead", () => hold(ben, "w"));
  await click(eve, "Take over");
  await shows(ben, ".notice", "Control has passed to eve.");
  await motors.halts();
  await motors.setsOff("back", () => hold(eve, "s"));
});

test("a listed origin can embed a viewer's stream, with its age and stale marking, and nothing else", async (context) => {
  const [listed, unlisted] = [await startSite(), await startSite()];
  const { linkOf, camera, receiver } = await startTeam({ embedOrigins: [listed.origin] });
  const [viewer, driver] = [await linkOf("site", "viewer"), await linkOf("ana", "driver")];
  const embedded = (link, rest = "&robot=rover&stream=camera") => `${link.replace("#", "embed#")}${rest}`;
  const page = await openPage(context, listed.showing(embedded(viewer)), { errors: /frame-ancestors/ });
  const frame = page.frameLocator("iframe");
  await pictureIs(frame, "live");
  await shows(frame, ".picture-age", /^\d+ ms$/);
  const { width, height } = await frame.locator("canvas").boundingBox();
  expect([width > 380, height > 280]).toEqual([true, true]);
  expect(await frame.getByRole("button").count()).toBe(0);
  await frame.locator(".picture").press("Escape");
  camera.on = false;
  await pictureIs(frame, "stale");
  await frame.locator(".stale-overlay").first().waitFor();
  expect(receiver.status().stop).toBeNull();

  await page.goto(listed.showing(embedded(driver)));
  await shows(frame, "h1", "Only a viewer's link can be embedded");
  await page.goto(listed.showing(embedded(viewer, "&stream=rear")));
  await shows(frame, "h1", "There is no such stream");
  for (const url of [listed.showing(viewer), unlisted.showing(embedded(viewer))]) {
    await page.goto(url);
    await eventually(() => expect(page.frames()[1].url()).toMatch(/^chrome-error:/));
  }
});
