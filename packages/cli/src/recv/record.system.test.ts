import { expect, test } from "vitest";
import { openRecording, readIndexed } from "../../../link/src/recording/testing/read-back.js";
import { eventually, PATIENCE, startRobot } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { connectClient } from "../../../link/src/testing/lines.js";
import { EMBERLINK, emberlink, start, workplace } from "../testing/command.js";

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

test("a file that can grow no more stops the recording aloud, and the link goes on", async () => {
  const file = workplace();
  // The limit would cut tsx's cache files short too.
  const recv = start([
    "bash",
    "-c",
    'ulimit -f 64; TSX_DISABLE_CACHE=1 exec "$@"',
    "bash",
    ...EMBERLINK,
    ...flags(file),
  ]);
  const sender = await connect(recv);
  sender.alert("before");
  await eventually(() => expect(typesIn(file("run.mcap"))).toContain("alert"));
  sender.message("map", "x".repeat(70_000));
  await recv.says(/RECORDING STOPPED: cannot write .*run.mcap: file too large/);
  sender.alert("after");
  await recv.says(/alert from rover.*after/);
  recv.child.kill("SIGTERM");
  expect([await recv.exited, recv.log()]).toEqual([0, expect.stringMatching(/run.mcap is incomplete/)]);
  expect(typesIn(file("run.mcap"))).toContain("alert");
});
