import { expect, test, vi } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { PHONE, useBrowser } from "../testing/browser.js";
import { click, shows } from "../testing/page-checks.js";
import { ScriptedCluster } from "../testing/scripted-cluster.js";
import { startScriptedConsole, statusOf } from "../testing/scripted-console.js";
import { Team } from "../testing/team.js";

const openPage = useBrowser();

const MARKUP = '<img src=x onerror="x()">&token=#';
const STOPPED = { stop: { id: "a", confirmed: true } };

async function start(options = {}) {
  const cluster = new ScriptedCluster();
  const controls = { commands: () => [], stop: (robot) => cluster.stop(robot ?? null), acknowledge: vi.fn() };
  const scripted = await startScriptedConsole(options, controls, cluster);
  const { backend, time } = scripted;
  return {
    ...{ ...scripted, cluster },
    status: (robot, changes = {}) => backend.event(statusOf(robot, time.nowMs, changes)),
    /** The clock stands still otherwise, and the cluster is read again only once it has moved. */
    pass: () => {
      time.nowMs += 200;
    },
  };
}

test("1,000 robots are one list, worst first, with search, ages, and the names of those that have not stopped", async (context) => {
  const { url, backend, time, cluster, status, pass } = await start();
  for (let n = 0; n < 250; n++) status(`ant-${n}`, { streams: [] });
  for (let n = 0; n < 749; n++) cluster.setRobot(`bee-${n}`, n === 500 ? { link: "lost" } : {});
  cluster.setRobot(MARKUP, { camera: "stalled" }, "<b>west");
  status("bee-1", { link: "waiting" });
  for (const [robot, name] of [
    ["bee-7", "gas"],
    ["ant-9", "fire"],
  ])
    backend.event({ type: "alert", robot, id: "1", name, data: null, monotonicMs: time.nowMs, ageMs: 0, ageMaxMs: 0 });
  const page = await openPage(context, url, { viewport: PHONE });
  const top = (count) => `.robot-row:nth-child(-n+${count}) .robot-name`;
  await shows(page, `h1, ${top(5)}`, "1000 robots", "bee-500", MARKUP, "ant-9", "bee-7", "ant-0");
  expect(await page.locator(".robot-row").count()).toBeLessThan(40);
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await shows(page, ".robot-row:last-child .robot-name", "bee-748");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);

  const search = page.getByRole("searchbox");
  await search.fill("<B>west stalled");
  await shows(page, ".alert-name, .robot-row bdi", MARKUP, "<b>west");
  await search.fill("south gas");
  await shows(page, ".fleet-found, .robot-name, .alert-name", "1 of 1000", "bee-7", "gas");
  await click(page, "Stop bee-7");
  await shows(page, ".robot-notes .warn, .unconfirmed li", "Stop: On its way", "bee-7");

  await click(page, "Stop all");
  await eventually(() => expect(cluster.stops).toEqual(["bee-7", null]));
  for (let n = 0; n < 250; n++) status(`ant-${n}`, { streams: [], stop: { id: "a", confirmed: n !== 3 } });
  for (const [name, { receiver }] of cluster.robots) if (name !== "bee-500") cluster.setRobot(name, STOPPED, receiver);
  pass();
  await shows(
    page,
    ".stop-step, .unconfirmed li",
    "✓ Stop sent to 1000",
    "○ Confirmed by 998 of them",
    "bee-500",
    "ant-3",
  );

  cluster.setReceiver("<b>west", { ageMaxMs: 4000 });
  pass();
  await shows(
    page,
    ".alerts-old, .cluster-state",
    /^Rows from .<b>west. are 4\.0 s old/,
    /^Alerts from .<b>west. are 4\.0 s old/,
  );
  await click(page, "List them");
  await shows(page, ".robot-name", MARKUP, "bee-500", "ant-3");
  await shows(page, ".robot-row[data-old=true] :is(.chip, .warn)", "Old: link up", "Stop: Unconfirmed", "4.0 s old");
});

test("only a named user's token goes to another receiver, and a robot that moves is followed by a link", async (context) => {
  const team = new Team();
  const { url, cluster, status, pass } = await start({ usersFile: team.usersFile });
  status("ant");
  status("bee");
  cluster.setRobot(MARKUP);
  cluster.setRobot("unheard", null, "west");
  cluster.setReceiver("south", { consoleUrl: "https://south.example.org/ops/" });
  cluster.setReceiver("west", { ageMaxMs: null });
  const page = await openPage(context, url);
  const links = () => page.locator("a[href]").evaluateAll((all) => all.map((link) => link.href));
  const linkTo = (given) => `https://south.example.org/ops/#${new URLSearchParams(given)}`;
  await shows(
    page,
    ".tile :is(.tile-name, .chip)",
    "unheard",
    "Unknown",
    MARKUP,
    "Link up",
    "ant",
    "Live",
    "bee",
    "Live",
  );
  expect(await links()).toEqual([linkTo({ robot: MARKUP })]);

  const own = await team.add(url, "ana", "driver");
  await page.goto(`${own}&robot=bee`);
  await shows(page, "h1", "bee");
  status("bee", { link: "lost" });
  cluster.setRobot("bee");
  pass();
  await shows(page, ".elsewhere h2", "bee is now at the receiver south");
  expect(await links()).toEqual([linkTo({ token: own.split("token=")[1], robot: "bee" })]);
  await page.keyboard.press("Escape");
  await eventually(() => expect(cluster.stops).toEqual(["bee"]));
  await click(page, "All robots");
  await shows(page, "h1", "4 robots");
  expect(page.url()).toBe(own);
});

test("Stop all is not done while robots may be missing from the list", async (context) => {
  const { url, cluster, status } = await start();
  cluster.robotsCurrent = false;
  for (const robot of ["ant", "bee"]) status(robot, STOPPED);
  const page = await openPage(context, url);
  const state = ".stop-step:last-child, .cluster-state";
  await shows(page, state, "○ Confirmed by 2 of them", /robots may be missing/);
  cluster.robotsCurrent = true;
  await shows(page, state, "✓ Confirmed by 2 of them", /with 0 other receivers/);
});
