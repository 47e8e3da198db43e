// Installs Emberlink by each route that docs/how-to/install.md gives, and uses it. All of it happens in a temporary folder.

import { execFile, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { constants, setPriority, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { type Command, freeAddress, runUntilPrinted } from "../packages/api/src/testing/programs.js";
import { readmeExample, runReadmeExample } from "../packages/api/src/testing/readme-example.js";

const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const INSTALL_TIMEOUT_MS = 300_000;

let scratch: string;
let repository: string;
let tarball: string;

/** Returns standard output. A failure carries `stdout` and `stderr`. */
async function run(folder: string, [program, ...args]: Command, extraEnv: NodeJS.ProcessEnv = {}): Promise<string> {
  const env = {
    ...process.env,
    // A git hook exports these, and they would turn the snapshot's commit into one of the checkout's.
    GIT_DIR: undefined,
    GIT_INDEX_FILE: undefined,
    GIT_WORK_TREE: undefined,
    npm_config_cache: join(scratch, "cache"),
    npm_config_prefer_offline: "true",
    ...extraEnv,
  };
  const running = promisify(execFile)(program, args, { cwd: folder, env, timeout: INSTALL_TIMEOUT_MS });
  // Builds take every core that they can get, and other tests run beside these in real time.
  if (program === "npm" && running.child.pid) setPriority(running.child.pid, constants.priority.PRIORITY_LOW);
  return (await running).stdout;
}

function newFolder(name: string): string {
  return mkdtempSync(join(scratch, `${name}-`));
}

/** The work tree as it stands, committed or not, as a repository of its own. */
async function snapshotCheckout(): Promise<string> {
  const folder = newFolder("repository");
  const files = await run(CHECKOUT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0")) {
    if (file !== "" && existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(folder, file));
  }
  const settings = ["user.name=Test", "user.email=test@example.org", "commit.gpgSign=false"].flatMap((s) => ["-c", s]);
  await run(folder, ["git", "init"]);
  await run(folder, ["git", "add", "."]);
  await run(folder, ["git", ...settings, "commit", "--no-verify", "--message=Snapshot"]);
  return folder;
}

async function freshClone(): Promise<string> {
  const folder = newFolder("clone");
  await run(folder, ["git", "clone", repository, "."]);
  return folder;
}

/** A user's project, and where the command is. */
interface Installation {
  readonly project: string;
  readonly emberlink: string;
}

function newProject(): string {
  const project = newFolder("project");
  writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return project;
}

async function installLocally(...specs: string[]): Promise<Installation> {
  const project = newProject();
  await run(project, ["npm", "install", ...specs]);
  return { project, emberlink: join(project, "node_modules/.bin/emberlink") };
}

async function installGlobally(spec: string, { from = scratch, flags = [] as string[] } = {}): Promise<Installation> {
  const prefix = newFolder("prefix");
  await run(from, ["npm", "install", "-g", "--prefix", prefix, ...flags, spec]);
  const project = newProject();
  await run(project, ["npm", "link", "emberlink"], { npm_config_prefix: prefix });
  return { project, emberlink: join(prefix, "bin/emberlink") };
}

/** As strict as a user can be: the declarations are checked too, and no global types come in unasked. */
function typeCheck(project: string, programs: Readonly<Record<string, string>>): Promise<string> {
  const files = Object.keys(programs).map((name) => `${name}.ts`);
  for (const [name, code] of Object.entries(programs)) writeFileSync(join(project, `${name}.ts`), code);
  const compilerOptions = { strict: true, skipLibCheck: false, types: [], module: "NodeNext", lib: ["ES2023"] };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  return run(project, [process.execPath, join(CHECKOUT, "node_modules/typescript/bin/tsc"), "--noEmit"]);
}

const gitUrl = (): string => `git+${pathToFileURL(repository)}`;

const ROUTES = new Map<string, () => Promise<Installation>>([
  ["a tarball, locally", () => installLocally(tarball)],
  ["a tarball, globally", () => installGlobally(tarball)],
]);
// Each of these is one more whole build.
if (inject("soak")) {
  ROUTES.set("a git URL, locally", () => installLocally(gitUrl()));
  ROUTES.set("a git URL, globally, with an empty cache", () =>
    installGlobally(gitUrl(), { flags: ["--cache", newFolder("cache")] }),
  );
  // Whether npm's inner and outer installs collide depends on how long downloads take.
  ROUTES.set("a git URL, globally", () => installGlobally(gitUrl()));
  ROUTES.set("a fresh clone, globally", async () => installGlobally(".", { from: await freshClone() }));
}
const installations = new Map<string, Promise<Installation>>();

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), "emberlink-package-"));
  repository = await snapshotCheckout();
  const clone = await freshClone();
  tarball = join(scratch, (await run(clone, ["npm", "pack", "--silent", "--pack-destination", scratch])).trim());
  // Nothing that is installed may depend on the folder in which it was built.
  rmSync(clone, { recursive: true });
  for (const [route, install] of ROUTES) installations.set(route, install());
  await Promise.allSettled(installations.values());
}, 2 * INSTALL_TIMEOUT_MS);

afterAll(() => rmSync(scratch, { recursive: true }), INSTALL_TIMEOUT_MS);

test("the package holds every preset, the units, the Python client and the ROS package, and no tests or sources", async () => {
  const listing = await run(scratch, ["tar", "-tzf", tarball]);
  const files = listing.split("\n").filter((file) => !file.startsWith("package/node_modules/"));
  const presets = readdirSync(join(CHECKOUT, "presets"), { recursive: true })
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => `package/presets/${name}`);

  expect(files).toEqual(expect.arrayContaining(presets));
  expect(files).toContain("package/deploy/systemd/emberlink-send.service");
  expect(files).toContain("package/layouts/foxglove.json");
  const python = ["pyproject.toml", "emberlink/__init__.py", "emberlink/py.typed", "examples/thermal_rover.py"];
  expect(files).toEqual(expect.arrayContaining(python.map((name) => `package/packages/python/${name}`)));
  const ros = ["package.xml", "CMakeLists.txt", "scripts/bridge", "emberlink_ros/node/main.py", "config/example.yaml"];
  expect(files).toEqual(expect.arrayContaining(ros.map((name) => `package/packages/ros2/emberlink_ros/${name}`)));
  expect(files.filter((file) => /\.test\.|\/testing\/|\/released\/|\/python\/src\/|(?<!\.d)\.ts$/.test(file))).toEqual(
    [],
  );
});

describe.each([...ROUTES.keys()])("installed from %s", (route) => {
  let project: string;
  let emberlink: string;

  beforeAll(async () => {
    ({ project, emberlink } = await installations.get(route)!);
    await run(project, [emberlink, "keygen", "robot.key"]);
  }, INSTALL_TIMEOUT_MS);

  // ember needs its WebAssembly and its thread, and webp needs sharp's native code. `recv` fails without its page.
  test.each(["ember", "webp"])("the command carries a picture through %s", async (codec) => {
    const address = await freeAddress();
    writeFileSync(join(project, "still.pgm"), `P5 160 120 255\n${"ember".repeat((160 * 120) / 5)}`);
    const ends: Command[] = [
      [emberlink, "recv", "--listen", address, "--key", "robot.key", "--events", "-", "--console", "0"],
      [emberlink, "send", address, "--key", "robot.key", "--source", "still.pgm", "--loop", "--codec", codec],
    ];
    await runUntilPrinted(project, ends, [/"pictureAgeMs":\d/, new RegExp(`"codec":"${codec}"`)]);
  });

  test("the demo finds its preset", async () => {
    expect(await run(project, [emberlink, "demo", "--terminal", "--link", "good", "--seconds", "1"])).toMatch(
      /picture age/i,
    );
  });

  test("the import runs the README's example", () => runReadmeExample(project));

  test("the types accept that example, and refuse a mistake", async () => {
    const example = readmeExample();
    const mistake = `import type { Receiver } from "emberlink";
declare const receiver: Receiver;
receiver.on("alert", (alert) => alert.ageMs.toUpperCase());
`;

    await expect(typeCheck(project, { ...example, mistake })).rejects.toMatchObject({
      stdout: expect.stringMatching(/^mistake\.ts.* 'toUpperCase' does not exist on type 'number'\.\n$/),
    });
  });
});

test("the types share a project's own @types/node", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const { project } = await installLocally(tarball, "@types/node@22");

  expect(existsSync(join(project, "node_modules/emberlink/node_modules/@types/node"))).toBe(false);
  await typeCheck(project, readmeExample());
});

test("pip installs the Python client from an installed command", async (context) => {
  const python = "/usr/bin/python3";
  const modules = "setuptools, pip, wheel, venv";
  context.skip(spawnSync(python, ["-c", `import ${modules}`]).status !== 0, `it needs ${python} with ${modules}`);
  const { project } = await installations.get("a tarball, globally")!;
  await run(project, [python, "-m", "venv", "--system-site-packages", "--without-pip", "venv"]);
  const flags = ["--no-index", "--no-build-isolation", "--no-cache-dir"];
  await run(project, ["venv/bin/python", "-m", "pip", "install", ...flags, "node_modules/emberlink/packages/python"]);

  const program = "import emberlink; print(emberlink.Robot.__name__, emberlink.__file__)";
  expect(await run(project, ["venv/bin/python", "-I", "-c", program])).toMatch(/^Robot .*\/venv\//);
});
