import { parseAddress } from "@emberlink/config";
import { loadLinkPreset, Walkthrough } from "@emberlink/sim";
import { expect, onTestFinished, test, vi } from "vitest";
import { eventually, KEY, startOperator } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { Comparison } from "./comparison.js";
import { DrivenRobot } from "./driven-robot.js";
import { EmulatedLink } from "./emulated-link.js";

async function startEnds(name = "good") {
  const { receiver } = await startOperator();
  const options = { key: KEY, name: "rover", stateDir: scratchFolder() };
  const link = await EmulatedLink.open(loadLinkPreset(name), parseAddress(receiver.address), options);
  onTestFinished(() => link.close());
  return { receiver, link, sender: link.sender };
}

const choose = (comparison, name) =>
  comparison.act({ type: "link", link: comparison.state().links.findIndex((link) => link.name === name) });

test("an action that the panel would never send is refused, and changes nothing", async () => {
  const comparison = new Comparison(await startEnds());
  onTestFinished(() => comparison.close());
  for (const action of [
    null,
    { type: "cut", cut: "yes" },
    { type: "cut", cut: true, radio: 1 },
    { type: "link", link: 6 },
    { type: "link", link: "deep" },
  ]) {
    expect(() => comparison.act(action)).toThrow(expect.objectContaining({ code: "bad_input" }));
  }
  expect(comparison.state()).toMatchObject({ link: 0, radios: [{ cut: false }] });
});

test("the robot stands while a stop holds, and when its commands cease", async () => {
  const { sender, receiver } = await startEnds();
  const robot = new DrivenRobot(sender);
  const poses = [];
  void sender.play(robot.camera(() => poses.push(JSON.stringify(robot.rover.pose))));
  const moving = (expected, meanwhile = () => {}) => {
    poses.length = 0;
    return eventually(() => {
      meanwhile();
      expect(poses.length).toBeGreaterThan(1);
      expect(poses.at(-1) !== poses.at(-2)).toBe(expected);
    });
  };
  await moving(true);
  await eventually(() => expect(receiver.status().link).toBe("up"));
  const stop = receiver.stop("rover");
  await moving(false);
  await moving(true, () => receiver.status().stop && receiver.release("rover", stop));

  await eventually(() => {
    receiver.command("rover", "drive", { forward: 0, turn: 1 });
    expect(robot.rover.touring).toBe(false);
  });
  await moving(false);
});

test("the robot's camera tilts, also during a stop, and it reports the angle", async () => {
  const { sender, receiver } = await startEnds();
  const robot = new DrivenRobot(sender);
  const frameFrom = vi.spyOn(Walkthrough.prototype, "frameFrom");
  onTestFinished(() => frameFrom.mockRestore());
  void sender.play(robot.camera(() => {}));
  const reported = [];
  receiver.on("telemetry", ({ name, value }) => name === "tilt" && reported.push(value));
  await eventually(() => expect(receiver.status().link).toBe("up"));
  receiver.stop("rover");
  await eventually(() => {
    receiver.command("rover", "tilt", 18);
    expect(reported.at(-1)).toBe(18);
    expect(frameFrom.mock.lastCall[0].pitch - robot.rover.pose.pitch).toBeCloseTo(Math.PI / 10);
  });
});

test("the panel gets the link's present rate and outages, counted from when it was chosen", async () => {
  const ends = await startEnds();
  const comparison = new Comparison(ends);
  onTestFinished(() => comparison.close());
  const conditionsAfter = async (name, ...offsetsMs) => {
    const nowMs = performance.now();
    const clock = vi.spyOn(performance, "now").mockReturnValue(nowMs);
    choose(comparison, name);
    await ends.link.settled();
    const conditions = offsetsMs.map((ms) => {
      clock.mockReturnValue(nowMs + ms);
      return comparison.state().radios[0].conditions;
    });
    clock.mockRestore();
    return conditions;
  };
  expect((await conditionsAfter("fade", 1000, 12_000, 26_000)).map(({ rateKbps }) => rateKbps)).toEqual([400, 280, 50]);
  expect((await conditionsAfter("blackout", 14_000, 16_000, 19_000)).map(({ down }) => down)).toEqual([
    false,
    true,
    false,
  ]);
});

test("the panel gets the stop and a paused stream, under which no recovery is timed", async () => {
  const ends = await startEnds();
  const comparison = new Comparison(ends);
  onTestFinished(() => comparison.close());
  void ends.sender.play(comparison.camera);
  await eventually(() => expect(ends.receiver.status().pictureAgeMs).not.toBeNull());
  ends.receiver.stop("rover");
  expect(comparison.state()).toMatchObject({ stop: "unconfirmed", paused: false });
  await eventually(() => expect(comparison.state().stop).toBe("confirmed"));

  for (const cut of [true, false]) comparison.act({ type: "cut", cut });
  expect(comparison.state().lastCut).toMatchObject({ recoveryMs: null });
  await ends.receiver.setStream("rover", ends.receiver.status().streams[0].name, { paused: true });
  await eventually(() => expect(comparison.state()).toMatchObject({ paused: true, lastCut: null }));
});

test("each radio of a link is a path that can be cut, and only a cut that ends for all at once is timed", async () => {
  const ends = await startEnds("two-weak");
  const comparison = new Comparison(ends);
  onTestFinished(() => comparison.close());
  const working = (...expected) =>
    eventually(() => expect(ends.receiver.status().paths.map(({ state }) => state !== "down")).toEqual(expected));
  await working(true, true);
  comparison.act({ type: "cut", cut: true, radio: 0 });
  await working(false, true);
  comparison.act({ type: "cut", cut: true, radio: 1 });
  for (const radio of [0, 1]) comparison.act({ type: "cut", cut: false, radio });
  expect(comparison.state().lastCut).toBeNull();
  for (const cut of [true, false]) comparison.act({ type: "cut", cut });
  expect(comparison.state().lastCut).not.toBeNull();
});

test("a link with other radios restarts the sender, which keeps its stop and its camera", async () => {
  const { link, receiver } = await startEnds();
  const comparison = new Comparison({ link, receiver });
  onTestFinished(() => comparison.close());
  void link.play(comparison.camera);
  await eventually(() => expect(receiver.status().link).toBe("up"));
  const stop = receiver.stop("rover");
  await eventually(() => expect(comparison.state().stop).toBe("confirmed"));
  const stopsAtStart = [];
  link.on("sender", (sender) => stopsAtStart.push(sender.status().stop));
  for (const name of ["two-weak", "weak", "good", "two-weak"]) choose(comparison, name);
  await link.settled();
  expect(stopsAtStart).toEqual([stop, stop, stop]);
  await eventually(() =>
    expect(receiver.status()).toMatchObject({ camera: "live", paths: [{ name: "radio0" }, { name: "radio1" }] }),
  );
});
