import { expect, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { useBrowser } from "../testing/browser.js";
import { shows } from "../testing/page-checks.js";
import { pictureOf, startScriptedConsole, statusOf } from "../testing/scripted-console.js";

const openPage = useBrowser();

const COLOURS_ON_CANVAS = `(() => {
  const canvas = document.querySelector(".picture canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return [...new Set(new Uint32Array(data.buffer))].map((word) => word & 0xffffff);
})()`;

test("depth has a scale in metres and no thermal marks, and no colour appears at its edges", async (context) => {
  const { url, backend, time } = await startScriptedConsole();
  const mm = new Uint16Array(80 * 60).map((_, i) => (i % 80 < 21 ? 0 : i % 80 < 53 ? 496 : 4000));
  const frame = { width: 80, height: 60, pixelFormat: "gray16le", data: new Uint8Array(mm.buffer) } as const;
  backend.event(statusOf("rover", time.nowMs));
  backend.picture({ ...pictureOf(frame, time.nowMs), codec: "depth", depth: true });
  const page = await openPage(context, url);
  await shows(page, ".depth-scale span", "0.25 m", "0.5 m", "1 m", "2 m", "4 m", "8 m", "16 m", "none");
  expect(await page.locator(".hot-spot, .thermal-controls").count()).toBe(0);
  await eventually(async () =>
    expect(await page.evaluate(COLOURS_ON_CANVAS)).toEqual([0, expect.any(Number), expect.any(Number)]),
  );

  await page.locator(".frame").hover();
  await shows(page, ".pointer-spot", "0.50 m");
  await page.locator(".frame").hover({ position: { x: 30, y: 60 } });
  await shows(page, ".pointer-spot", "no reading");
});
