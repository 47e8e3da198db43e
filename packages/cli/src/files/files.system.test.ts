import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { succeeds } from "../../../../bench/programs.js";
import { skipAloud } from "../../../../bench/system/launch.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { EMBERLINK, emberlink, type Running, start, workplace } from "../testing/command.js";

const CONTENT = randomBytes(1_500_000);

async function ends() {
  const file = workplace();
  for (const folder of ["share", "inbox", "home"]) mkdirSync(file(folder));
  writeFileSync(file("share/file"), CONTENT);
  const socket = ["--socket", file("operator")];
  const startRecv = (at: string): Running => emberlink("recv", "--listen", at, "--key", file("key"), ...socket);
  const recv = startRecv("127.0.0.1:0");
  const address = (await recv.says(/listening on (\S+)\n/))[1]!;
  await eventually(() => expect(existsSync(file("operator"))).toBe(true));
  const send = ["send", address, "--key", file("key"), "--share", file("share"), "--inbox", file("inbox")];
  return { file, socket, recv, send, restartRecv: () => startRecv(address) };
}

async function kill({ child, exited }: Running): Promise<void> {
  child.kill("SIGKILL");
  await exited;
}

test.for(["get", "put"])("a %s resumes after kill -9 of send, of recv and of itself", async (direction) => {
  const { file, socket, recv, send, restartRecv } = await ends();
  const folder = file(direction === "get" ? "home" : "inbox");
  const args = direction === "get" ? ["file", folder] : [file("share/file"), "file"];
  const partial = (): string => join(folder, readdirSync(folder).find((name) => name.endsWith(".part"))!);
  const grows = async (): Promise<void> => {
    const before = await eventually(() => statSync(partial()).size);
    await eventually(() => expect(statSync(partial()).size).toBeGreaterThan(before));
  };
  // This rate leaves half a minute for the kills.
  const startSlowly = (): Running => emberlink(...send, "--max-kbps", "400");
  let robot = startSlowly();
  await robot.says(/link up/);
  let command = emberlink(direction, ...args, ...socket);
  await grows();
  // The partial file is never made anew while this inode stays.
  const { ino } = statSync(partial());
  await kill(robot);
  robot = startSlowly();
  await grows();
  await kill(recv);
  await command.says(/\d% of 1.5 MB/);
  restartRecv();
  await grows();
  await kill(command);
  expect(existsSync(join(folder, "file"))).toBe(false);
  await kill(robot);
  const { birthtimeMs } = statSync(partial());
  emberlink(...send);
  command = emberlink(direction, ...args, ...socket);
  expect(await command.exited, command.log()).toBe(0);
  expect(statSync(join(folder, "file"))).toMatchObject({ ino, birthtimeMs });
  expect([readdirSync(folder), CONTENT.equals(readFileSync(join(folder, "file")))]).toEqual([["file"], true]);
});

test("a put whose file changes leaves nothing on the robot, so the next one succeeds", async () => {
  const { file, socket, send } = await ends();
  emberlink(...send, "--max-kbps", "400");
  const startPut = (): Running => emberlink("put", file("share/file"), "file", ...socket);
  const put = startPut();
  await eventually(() => expect(readdirSync(file("inbox"))).toHaveLength(2));
  writeFileSync(file("share/file"), "new");
  await put.says(/has changed since its transfer began/);
  expect([await put.exited, readdirSync(file("inbox"))]).toEqual([1, []]);
  await startPut().says(/The robot has file: 3 B,/);
});

test("a folder at either end takes the file under its own name", async () => {
  const { file, socket, send } = await ends();
  emberlink(...send);
  writeFileSync(file("plan"), "{}");
  await emberlink("put", file("plan"), "a/.", ...socket).says(/The robot has a\/\.\/plan:/);
  expect(readFileSync(file("inbox/a/plan"), "utf8")).toBe("{}");
  await emberlink("put", file("plan"), "a/../", ...socket).says(/out of reach/);
  await emberlink("get", "file", `${file("missing")}/`, ...socket).says(/missing\/file: no such file or directory/);
});

test("in a fleet, a missing or wrong robot is told by its flag", async () => {
  const file = workplace();
  mkdirSync(file("keys"));
  await Promise.all(["a", "b"].map((name) => emberlink("keygen", file(`keys/${name}.key`)).exited));
  const socket = ["--socket", file("operator")];
  emberlink("recv", "--listen", "127.0.0.1:0", "--key", file("keys"), ...socket);
  await eventually(() => expect(existsSync(file("operator"))).toBe(true));
  await emberlink("ls", ...socket).says(/--robot is needed in a fleet; it must be "a" or "b"/);
  await emberlink("ls", "--robot", "c", ...socket).says(/--robot names no robot that is known here/);
});

test("ls shows a robot's names as text, and snapshot writes a new PNG", async () => {
  const { file, socket, send } = await ends();
  writeFileSync(file("share/\x1b[2J\x9b\n"), "");
  emberlink(...send, "--source", "walkthrough");
  const listing = await text(emberlink("ls", ...socket).child.stdout);
  expect(listing).toMatch(/^ +Bytes +Modified +Name\n +0 .*Z +\\u001b\[2J\\u009b\\u000a\n1,500,000 .*Z +file\n$/);
  const json = await text(emberlink("ls", "--json", ...socket).child.stdout);
  expect(json).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(json).entries[0].name).toBe("\x1b[2J\x9b\n");
  await emberlink("snapshot", file("a.png"), ...socket).says(/Wrote .*: 80x60 gray16le from camera, \d+ m?s old/);
  expect(readFileSync(file("a.png")).toString("latin1", 1, 4)).toBe("PNG");
  await emberlink("snapshot", file("a.png"), ...socket).says(/exists; choose another name, or add --replace/);
});

test("a full disk at either end is a clear error", async (context) => {
  const inNamespace = ["unshare", "--map-root-user", "--mount"] as const;
  skipAloud(
    context,
    !succeeds([...inNamespace, "mount", "-t", "tmpfs", "none", "/mnt"]) && "it needs mount namespaces",
  );
  const { file, socket, send } = await ends();
  const onSmallDisk = (folder: string, ...args: string[]): Running =>
    start([
      ...inNamespace,
      "sh",
      "-c",
      `mount -t tmpfs -o size=1m none "$0" && exec "$@"`,
      folder,
      ...EMBERLINK,
      ...args,
    ]);
  const robot = onSmallDisk(file("inbox"), ...send, "--max-kbps", "400");
  await onSmallDisk(file("home"), "get", "file", file("home"), ...socket).says(/too full; it needs 1500000 bytes/);
  await emberlink("put", file("share/file"), "file", ...socket).says(/robot's inbox: the disk is too full/);

  writeFileSync(file("smaller"), CONTENT.subarray(0, 900_000));
  const [put, inbox] = [
    emberlink("put", file("smaller"), "file", ...socket),
    `/proc/${robot.child.pid}/root${file("inbox")}`,
  ];
  await eventually(() => expect(readdirSync(inbox)).toHaveLength(2));
  expect(() => writeFileSync(`${inbox}/filler`, CONTENT)).toThrow(/ENOSPC/);
  await put.says(/robot's inbox: the disk is full \(ENOSPC\)/);
  expect([await put.exited, readdirSync(inbox)]).toEqual([1, ["filler"]]);
});
