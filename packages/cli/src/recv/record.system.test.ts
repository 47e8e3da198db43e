import { expect, test } from "vitest";
import { Viewer } from "../../../adapters/src/foxglove/testing/viewer.js";
import { openRecording, readIndexed } from "../../../adapters/src/mcap/testing/read-back.js";
import { eventually, PATIENCE, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { connectClient } from "../../../link/src/testing/lines.js";
import { emberlink, workplace } from "../testing/command.js";

const flags = (file) => ["recv", "--listen", "127.0.0.1:0", "--key", file("key"), "--record", file("run.mcap")];
const connect = async (recv) => (await startRobot((await recv.says(/listening on (\S+)\n/))[1])).sender;
const typesIn = (path) => [...openRecording(path).events()].map(({ value }) => value.type);

test.each(["SIGKILL", "SIGTERM"])("a recording with a socket's command reads after %s", async (signal) => {
  const file = workplace();
  const recv = emberlink(...flags(file), "--socket", file("s"));
  const sender = await connect(recv);
  sender.offerFrame(flatFrame(9));
  await sender.flush(PATIENCE);
  (await connectClient(file("s"))).write('{"type":"command","robot":"rover","name":"horn"}\n');
  await eventually(() => expect(typesIn(file("run.mcap"))).toEqual(expect.arrayContaining(["command", "status"])));
  recv.child.kill(signal);
  await recv.exited;
  expect(openRecording(file("run.mcap"))).toMatchObject({
    closed: signal === "SIGTERM",
    streams: [{ robot: "rover" }],
  });
  if (signal === "SIGTERM") expect((await readIndexed(file("run.mcap"))).messages).not.toEqual([]);
});

test("topics are recorded for --subscribe and for a viewer of --foxglove, and no others are", async () => {
  const file = workplace();
  const recv = emberlink(...flags(file), "--subscribe", "scan", "--subscribe", "/map", "--foxglove", "0");
  const sender = await connect(recv);
  for (const topic of ["scan", "/map", "viewed", "other"])
    sender.publish(topic, Buffer.from("{}"), { encoding: "json" });
  await new Viewer((await recv.says(/connect to (ws:\/\/127\.0\.0\.1:\d+)\n/))[1]).subscribe("/rover/topics/viewed");
  const recorded = () => [...openRecording(file("run.mcap")).events()].flatMap(({ value }) => value.topic ?? []);
  await eventually(() => expect(recorded().sort()).toEqual(["/map", "scan", "viewed"]));
  recv.child.kill("SIGTERM");
  expect(await recv.exited).toBe(0);
});
