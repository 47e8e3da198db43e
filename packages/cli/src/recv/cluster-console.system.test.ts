// One page, a real NATS server and two receivers.

import { expect, test } from "vitest";
import { requireNatsServer, routeTo, startNatsServer } from "../../../adapters/src/nats/testing/nats-server.js";
import { useBrowser } from "../../../console/src/testing/browser.js";
import { click, shows } from "../../../console/src/testing/page-checks.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { makeKeys, startReceiver, startRobot } from "./testing/site.js";

const openPage = useBrowser();

test("a page lists, acknowledges, stops and opens another receiver's robot, and says when the broker is cut", async (context) => {
  requireNatsServer(context);
  const server = await startNatsServer();
  const [route, keys] = [await routeTo(server), await makeKeys("ant", "bee")];
  const [north, south] = await Promise.all([
    startReceiver("north", keys, route.url),
    startReceiver("south", keys, server.url),
  ]);
  const [ant, bee, page] = await Promise.all([
    startRobot("ant", keys, { to: north.address, state_dir: "off" }),
    startRobot("bee", keys, { to: south.address, state_dir: "off" }),
    openPage(context, north.consoleUrl),
  ]);
  const tile = (robot) => `[data-robot=${robot}]`;
  await shows(
    page,
    ".tile :is(.tile-name, .chip, .robot-receiver)",
    "ant",
    "No camera",
    "north",
    "bee",
    "No camera",
    "south",
  );

  ant.write({ type: "alert", name: "gas" });
  await shows(page, ".alert > .row:first-child", "gasant");
  bee.write({ type: "alert", name: "fire" });
  await shows(page, ".alert > .row:first-child", "firebeeat south", "gasant");
  await click(page, "Acknowledge fire");
  await shows(page, ".alert-name", "gas");

  route.cut();
  await shows(
    page,
    ".cluster-state, .alerts-old",
    /Rows from .south. are .* s old/,
    /Alerts from .south. are .* s old/,
  );
  await shows(page, `${tile("bee")} .chip`, "Old: no camera");
  await click(page, "Stop all");
  await shows(page, ".stop-step, .unconfirmed li", "✓ Stop sent to 2", "○ Confirmed by 1 of them", "bee");
  route.restore();
  await shows(page, ".stop-step, .unconfirmed li, .alerts-old", "✓ Stop sent to 2", "✓ Confirmed by 2 of them");
  await eventually(() => expect(bee.lines).toContainEqual(expect.objectContaining({ type: "stop" })));

  await page.locator(`${tile("bee")} a[href]`).click();
  await shows(page, "h1", "This receiver has a token of its own");
  expect(new URL(page.url()).origin).toBe(new URL(south.consoleUrl).origin);
  await page.goBack();
  await shows(page, "h1", "2 robots");
  await page.goto(`${south.consoleUrl}&robot=bee`);
  await shows(page, "h1, .alert-name", "bee", "gas");
});
