import { ageOf, MAX_TRANSFERS } from "@emberlink/protocol";
import { describe, expect, test } from "vitest";
import { percentile } from "../percentile.js";
import { command, eventsOf } from "../testing/exchange.js";
import { FileFlow } from "../testing/file-flow.js";
import { Trial } from "../testing/trial.js";
import { greedyCamera, walkthroughCamera } from "./camera.js";

const NO_VIDEO = { camera: undefined } as const;
const MIB = 2 ** 20;
const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value) / values.length;
const open = ({ operator }: Trial) => operator.act(({ channels }, nowMs) => channels.files.open(nowMs));

describe("alone", () => {
  test("20 MB cross lte in 67 s", () => {
    const trial = new Trial("lte", NO_VIDEO).runTo(2);
    const flow = new FileFlow(trial, "get", 20e6);
    expect(trial.sim.timeUntil(() => flow.receivedBytes === 20e6, 70_000)).toBeLessThan(67_000);
    expect(flow.intact).toBe(true);
  });

  // A tenth of the datagrams on `deep` are lost, and those of a put are kept short for the sake of a stop.
  test.for([
    ["weak", "get", 0.8 * 300],
    ["weak", "put", 0.8 * 300],
    ["deep", "get", 70],
    ["deep", "put", 55],
    ["two-weak", "get", 1.2 * 300],
  ] as const)("on %s a %s gets %d kbps", ([link, direction, kbps]) => {
    const trial = new Trial(link, NO_VIDEO).runTo(2);
    const flow = new FileFlow(trial, direction);
    trial.runTo(42);
    expect(flow.receivedBytes / 125 / 40).toBeGreaterThan(kbps);
    expect(flow.intact).toBe(true);
  });
});

test.for([
  ["lte", "video that fills the link", () => greedyCamera(30), [1], 0.07 * 3000],
  ["lte", "light video", walkthroughCamera, [1], 0.5 * 3000],
  ["weak", "video that fills the link", greedyCamera, [1, 2, 3], 0.07 * 300],
  ["weak", "raw video that fills the link", walkthroughCamera, [1, 2, 3], 0.06 * 300],
  ["deep", "video that fills the link", greedyCamera, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], 0.06 * 100],
] as const)(
  "on %s beside %s, a file gets its share and adds under 15% to picture age",
  ([link, , camera, seeds, kbps]) => {
    const flows: FileFlow[] = [];
    const [without, beside] = [false, true].map((withFile) =>
      seeds.flatMap((seed) => {
        const trial = new Trial(link, { camera: camera(), seed }).runTo(5);
        if (withFile) flows.push(new FileFlow(trial, "get"));
        return trial.pictureAgesMs(7, 27);
      }),
    );
    for (const share of [0.5, 0.95])
      expect(percentile(beside!, share) / percentile(without!, share)).toBeLessThan(1.15);
    expect(mean(flows.map(({ receivedBytes }) => receivedBytes)) / 125 / 22).toBeGreaterThan(kbps);
  },
);

describe.for(["weak", "deep"])("a put on %s", (link) => {
  /** Returns how much later things arrive beside a put, on average. `give` gives one, and `arrived` counts them. */
  function addedMs(give: (trial: Trial) => void, arrived: (trial: Trial) => number): number {
    const [without, beside] = [false, true].map((withFile) => {
      const trial = new Trial(link, NO_VIDEO).runTo(2);
      if (withFile) new FileFlow(trial, "put");
      return Array.from({ length: 100 }, (_, i) => {
        const before = arrived(trial.runTo(10 + 0.713 * i));
        give(trial);
        return trial.sim.timeUntil(() => arrived(trial) > before, 700);
      });
    });
    return percentile(beside!, 0.5) - percentile(without!, 0.5);
  }

  test("holds a command back by no more than one short datagram", () => {
    const count = ({ robot }: Trial): number => eventsOf(robot, "command").length;
    expect(addedMs((trial) => command(trial, "horn"), count)).toBeLessThanOrEqual(25);
  });

  test("holds a stop back by no more than one short datagram", () => {
    const stop = ({ operator }: Trial): unknown =>
      operator.act(({ channels }, nowMs) => channels.stop(undefined, nowMs));
    expect(addedMs(stop, ({ robot }) => eventsOf(robot, "stop").length)).toBeLessThanOrEqual(30);
  });
});

test.for(["get", "put"] as const)("a %s carries on after an outage, on the same stream", (direction) => {
  const trial = new Trial({ loss_percent: 5, jitter_ms: 20, outages: [{ at_s: 5, for_s: 10 }] }, NO_VIDEO).runTo(2);
  const flow = new FileFlow(trial, direction, 500_000);
  expect(trial.runTo(14) && flow.receivedBytes).toBeLessThan(500_000);
  trial.runTo(35);
  expect(flow).toMatchObject({ receivedBytes: 500_000, intact: true });
});

test("a reader that pauses holds the writer to the window, and then gets the rest", () => {
  const trial = new Trial({ rate_kbps: 20_000, loss_percent: 2, delay_ms: 5 }, NO_VIDEO).runTo(1);
  const flow = new FileFlow(trial, "get", 3 * MIB);
  flow.readerPaused = true;
  trial.runTo(8);
  expect(flow.sentBytes).toBeGreaterThan(2 * MIB);
  expect(flow.sentBytes).toBeLessThan(2.2 * MIB);
  flow.readerPaused = false;
  trial.runTo(14);
  expect(flow).toMatchObject({ receivedBytes: 3 * MIB, intact: true });
});

test("a close reaches the other end through loss, and the channel is then silent", () => {
  const trial = new Trial("deep", NO_VIDEO).runTo(2);
  const flow = new FileFlow(trial, "get");
  trial.runTo(8).operator.act(() => flow.streams.operator.close());
  const { file } = trial.runTo(12).robot.endpoint.traffic.sent.bytes;
  expect(flow.streams.robot!.closed).toBe(true);
  expect(trial.runTo(20).robot.endpoint.traffic.sent.bytes.file).toBe(file);
});

test("a stream ends when the robot restarts, and a new one works", () => {
  const trial = new Trial({}, NO_VIDEO).runTo(2);
  const before = new FileFlow(trial, "put");
  trial.runTo(4).robot.kill();
  trial.robot = trial.sim.startRobot();
  expect(trial.runTo(6) && before.streams.operator.closed).toBe(true);
  const after = new FileFlow(trial, "put", 50_000);
  trial.runTo(10);
  expect(after).toMatchObject({ receivedBytes: 50_000, intact: true });
});

test("a stream's content has its true age, whatever the clocks say", () => {
  const trial = new Trial("weak", { ...NO_VIDEO, clock: { offsetMs: 5e6 }, operatorClock: { offsetMs: 1e3 } }).runTo(3);
  trial.robot.endpoint.channels.files.onStream = (accepted) => {
    accepted.madeAtMs = 5e6 + 1000;
    accepted.write(Uint8Array.of(1));
  };
  const stream = open(trial);
  trial.operator.act(() => stream.write(Uint8Array.of(1)));
  const { ageMs, ageMaxMs } = trial.runTo(5).operator.act((_, nowMs) => ageOf(stream.peerMade!, nowMs));
  expect(Math.abs(ageMs - 4000)).toBeLessThan(10);
  expect(ageMaxMs).toBeGreaterThanOrEqual(4000);
});

test("the number of streams is limited", () => {
  const trial = new Trial({}, NO_VIDEO).runTo(2);
  const [first] = Array.from({ length: MAX_TRANSFERS }, () => open(trial));
  expect(() => open(trial)).toThrow(/limit of 16 transfers/);
  first!.close();
  expect(open(trial).closed).toBe(false);
});
