// systemd judges the units. Their command lines then run with the example files, in a scratch folder that stands for "/".

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { needPrograms, skipAloud } from "../../bench/system/launch.js";
import { start } from "../../packages/cli/src/testing/command.js";
import { eventually } from "../../packages/link/src/testing/ends.js";
import { collectLines, connectClient, ofType } from "../../packages/link/src/testing/lines.js";
import { scratchFolder } from "../../packages/sources/src/testing/files.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const MAIN = here("../../dist/cli/src/main.js");
const UNITS = ["send", "recv", "recv@", "relay"];
const unitFile = (name) => here(`emberlink-${name}.service`);

function setting(unit, key) {
  const text = readFileSync(unitFile(unit), "utf8").replaceAll("\\\n", "");
  return new RegExp(`^${key}=(.*)$`, "m").exec(text)?.[1];
}

test.for(UNITS)("systemd finds no fault with %s, and its user is one that is made for it", (unit, context) => {
  needPrograms(context, "systemd-analyze", "systemd-sysusers");
  // A key that it does not know draws only a message.
  const verdict = spawnSync("systemd-analyze", ["verify", unitFile(unit)], { encoding: "utf8" });
  const faults = `${verdict.stdout}${verdict.stderr}`.split("\n").filter((line) => line.includes("emberlink"));
  expect([verdict.status, faults]).toEqual([0, []]);
  // Fails above an exposure of 2.5, on a scale to 10.
  execFileSync("systemd-analyze", ["security", "--offline=true", "--threshold=25", unitFile(unit)]);

  const root = scratchFolder();
  mkdirSync(join(root, "etc"));
  const plan = spawnSync("systemd-sysusers", ["--dry-run", "--root", root, here("sysusers.conf")], {
    encoding: "utf8",
  });
  expect(plan.stderr).toContain(`Creating user '${setting(unit, "User")}'`);
  expect(plan.stderr).toContain("Creating group 'video'");
});

test("the template confines a receiver as the plain unit does, and neither depends on NATS", () => {
  const [plain, template] = ["recv", "recv@"].map((unit) => readFileSync(unitFile(unit), "utf8"));
  const confinement = (text) => text.slice(text.indexOf("PrivateDevices="));
  expect(confinement(template)).toBe(confinement(plain));
  for (const unit of ["recv", "recv@"]) {
    expect(setting(unit, "After")).toContain("nats-server.service");
    expect(setting(unit, "(?:Requires|Requisite|BindsTo|PartOf|Wants)")).toBeUndefined();
  }
});

test("systemd finds no fault with the addition to Debian's unit for NATS", (context) => {
  const debian = "/lib/systemd/system/nats-server.service";
  needPrograms(context, "systemd-analyze");
  skipAloud(context, !existsSync(debian) && "it needs Debian's nats-server");
  const unit = join(scratchFolder(), "nats-server.service");
  cpSync(debian, unit);
  cpSync(here("nats-server.conf"), `${unit}.d/emberlink.conf`);
  const verdict = spawnSync("systemd-analyze", ["verify", unit], { encoding: "utf8" });
  const faults = `${verdict.stdout}${verdict.stderr}`.split("\n").filter((line) => line.includes("nats-server"));
  expect([verdict.status, faults]).toEqual([0, []]);
});

test("the three command lines carry a picture and a stop, reload on SIGHUP and end well on SIGTERM", async () => {
  const root = scratchFolder();
  const etc = (name) => join(root, "etc/emberlink", name);
  for (const folder of [etc("keys"), etc("tokens"), join(root, "bin")]) mkdirSync(folder, { recursive: true });
  symlinkSync(MAIN, join(root, "bin/emberlink"));
  const key = `emberlink-key-1:${"07".repeat(32)}\n`;
  for (const name of ["robot.key", "keys/rover.key"]) writeFileSync(etc(name), key);

  /** `edits` are what a user would change in the example. */
  const run = (unit, file, edits) => {
    const example = readFileSync(here(file), "utf8");
    writeFileSync(
      etc(file),
      edits.reduce((text, [old, fresh]) => text.replace(old, fresh), example),
    );
    for (const [key, parent] of Object.entries({ RuntimeDirectory: "run", StateDirectory: "var/lib" }))
      mkdirSync(join(root, parent, setting(unit, key) ?? ""), { recursive: true });
    const words = setting(unit, "ExecStart").split(/\s+/);
    const command = words.map((word) => word.replace(/^\/(etc|run|var)\//, `${root}$&`));
    return start(["env", `PATH=${root}/bin:${process.env.PATH}`, ...command]);
  };
  const reload = (unit, { child }) => {
    const [program, ...args] = setting(unit, "ExecReload").replace("$MAINPID", child.pid).split(" ");
    execFileSync(program, args);
  };

  const anyPort = ["0.0.0.0:5600", "127.0.0.1:0"];
  const relay = run("relay", "relay.yaml", [anyPort]);
  execFileSync(process.execPath, [MAIN, "token", etc("keys"), join(root, "tokens")], { stdio: "ignore" });
  const [, address] = await relay.says(/relaying on (\S+)/);
  const viaRelay = [/^# relay: .*/m, `relay: ${address}`];
  const send = run("send", "robot.yaml", [viaRelay, [/^to: .*/m, ""], ["/dev/video0", "walkthrough"]]);
  const recv = run("recv", "site.yaml", [
    anyPort,
    viaRelay,
    [/\/var\/lib/, `${root}$&`],
    [/^# (console: \S+):8600/m, "$1:0"],
  ]);
  writeFileSync(etc("tokens/rover.token"), readFileSync(join(root, "tokens/rover.token")));
  reload("relay", relay);

  await Promise.all([recv.says(/listening on/), send.says(/link up/)]);
  const sockets = ["robot", "site"].map((name) => join(root, `run/emberlink/${name}.sock`));
  expect(sockets.map((path) => statSync(path).mode & 0o777)).toEqual([0o660, 0o660]);
  const operator = await connectClient(sockets[1]);
  const events = collectLines(operator);
  await eventually(() => expect(ofType(events, "status").at(-1).pictureAgeMs).toBeGreaterThan(0));
  operator.write('{"type":"stop"}\n');
  for (const name of ["robot", "site"]) await eventually(() => statSync(join(root, `var/lib/emberlink/${name}.stop`)));

  const [, page] = await recv.says(/console at (\S+)#/);
  const addUser = [MAIN, "user", "add", "ana", "--role", "admin", "--config", etc("site.yaml")];
  expect(execFileSync(process.execPath, addUser, { encoding: "utf8", stdio: "pipe" })).toContain(`${page}#token=`);
  await recv.says(/now has named users/);

  writeFileSync(etc("keys/second.key"), key.replaceAll("07", "08"));
  reload("recv", recv);
  reload("send", send);
  await Promise.all([recv.says(/added second/), send.says(/reloaded \S+robot.yaml/)]);
  for (const service of [send, recv, relay]) {
    service.child.kill("SIGTERM");
    expect(await service.exited, service.log()).toBe(0);
  }
});
