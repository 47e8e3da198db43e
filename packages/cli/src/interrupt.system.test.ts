import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../link/src/testing/ends.js";
import { collectLines, connectClient, ofType } from "../../link/src/testing/lines.js";
import { EMBERLINK, start, workplace } from "./testing/command.js";

const HANG_UP = fileURLToPath(new URL("testing/hang_up.py", import.meta.url));

function inTerminal(...args) {
  const running = start(["python3", HANG_UP, ...EMBERLINK, ...args]);
  // Killing the script would leave the command running, which is the very thing under test.
  onTestFinished(async () => {
    running.child.stdin.end();
    await running.exited;
  });
  return running;
}

test("both ends, and the ffmpeg of one, outlive their terminals and later exit cleanly", async (context) => {
  const file = workplace();
  const made = spawnSync("ffmpeg", ["-f", "lavfi", "-i", "testsrc=size=160x120:duration=1", file("drive.avi")]);
  context.skip(made.status !== 0 || spawnSync("python3", ["-V"]).status !== 0, "ffmpeg or python3 is not installed");
  const recv = inTerminal("recv", "--listen", "127.0.0.1:0", "--key", file("key"), "--socket", file("s"));
  const [, address] = await recv.says(/listening on ([\d.:]+)[^\d.:]/);
  const send = inTerminal("send", address, "--key", file("key"), "--source", file("drive.avi"), "--loop");
  await recv.says(/picture age/);
  for (const end of [send, recv]) {
    end.child.stdin.write("\n");
    await end.says(/hung up/);
  }

  // More statuses than the frames that were already decoded could last for.
  const events = collectLines(await connectClient(file("s")));
  await eventually(() =>
    expect(ofType(events, "status").slice(12).at(-1)).toMatchObject({ link: "up", camera: "live" }),
  );
  for (const { child, exited } of [send, recv]) {
    child.stdin.end();
    expect(await exited).toBe(0);
  }
});
