import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Kvm } from "@nats-io/kv";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import {
  expectStored,
  natsClient,
  requireNatsServer,
  reservePort,
  startBroker,
  startNatsServer,
} from "../../../../adapters/src/nats/testing/nats-server.js";
import { eventually } from "../../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../../sources/src/testing/files.js";
import { BareViewer } from "../../testing/bare-viewer.js";
import { startScriptedConsole } from "../../testing/scripted-console.js";
import { REFUSAL_CODES } from "../refusals.js";
import { Accounts } from "./accounts.js";
import { shareUsers } from "./shared-users.js";
import { hashToken, MAX_USER_ROBOTS, nameKey } from "./stored-user.js";
import { changeUsers, clusterFileIn, MAX_USERS, readUsers, usersFileIn } from "./users-file.js";

beforeEach(requireNatsServer);

const userOf = (name, token = `${name}'s token`) => ({
  ...{ name, role: "driver", robots: null, expiresAtMs: null },
  tokenSha256: hashToken(token),
});
const add = (folder, ...added) => changeUsers(usersFileIn(folder), (users = []) => [...users, ...added]);
const remove = (folder, name) => changeUsers(usersFileIn(folder), (users) => users.filter((u) => u.name !== name));
const namesOf = (users) => users?.map(({ name }) => name).sort();
const bucketAt = async (server) => new Kvm(await natsClient([server])).open("emberlink-users");
const nowhere = async () => ({ url: `nats://127.0.0.1:${await reservePort()}` });

/** `null` is for `--state-dir off`. */
function startReceiver({ url }, folder = scratchFolder({})) {
  const { broker, warnings } = startBroker(url);
  const sharedUsers = shareUsers(broker, folder ?? undefined);
  const accounts = new Accounts({ token: "single", sharedUsers });
  const close = () => sharedUsers.close().then(() => broker.close());
  onTestFinished(close);
  const signIn = (token) => {
    const user = accounts.userOf(hashToken(token));
    return user.name ?? user;
  };
  return { folder, path: folder && usersFileIn(folder), broker, sharedUsers, warnings, signIn, close };
}

/** Both in memory and in the file. */
const allHave = (receivers, names) =>
  eventually(() => {
    for (const { sharedUsers, path } of receivers) {
      expect(namesOf(sharedUsers.users)).toEqual(names);
      if (path) expect(namesOf(readUsers(path))).toEqual(names);
    }
  });

async function startPair(...names) {
  const server = await startNatsServer();
  const [north, south] = [startReceiver(server), startReceiver(server)];
  await add(north.folder, ...names.map((name) => userOf(name)));
  await allHave([north, south], names);
  return { server, north, south };
}

function writeVersion1(folder, users) {
  mkdirSync(dirname(usersFileIn(folder)), { recursive: true });
  const entries = users.map(({ expiresAtMs, ...user }) => ({ ...user, expires: null }));
  writeFileSync(usersFileIn(folder), JSON.stringify({ version: 1, users: entries }));
  return folder;
}

test("users are added, removed and added again at any receiver, and the first ends every single token", async () => {
  const server = await startNatsServer();
  const [north, south] = [startReceiver(server), startReceiver(server)];
  const all = [north, south, startReceiver(server, south.folder), startReceiver(server, null)];
  await eventually(() => expect([north, south].every(({ folder }) => existsSync(clusterFileIn(folder)))).toBe(true));
  await eventually(() => expect(all.map(({ signIn }) => signIn("single"))).toEqual(all.map(() => "admin")));

  await add(north.folder, userOf("ana"));
  await allHave(all, ["ana"]);
  const { url } = await startScriptedConsole({ sharedUsers: all[3].sharedUsers });
  await add(south.folder, userOf("ben", "b".repeat(32)));
  await allHave(all, ["ana", "ben"]);
  const page = await BareViewer.watching(new URL(`#token=${"b".repeat(32)}`, url).href);
  await page.catchUp();
  const closed = new Promise((resolve) => page.socket.on("close", resolve));
  await Promise.all([remove(south.folder, "ana"), remove(north.folder, "ben")]);
  await allHave(all, []);
  expect(await closed).toBe(REFUSAL_CODES.unknown);
  for (const { signIn } of all) expect(signIn("single")).toBe("named_users");

  await add(south.folder, userOf("ana", "second"));
  await allHave(all, ["ana"]);
  for (const { signIn } of all) expect([signIn("ana's token"), signIn("second")]).toEqual(["unknown", "ana"]);
  expect(all.flatMap(({ warnings }) => warnings).filter((text) => !text.includes("connected to"))).toEqual([]);
  const stored = (await (await bucketAt(server)).get(nameKey("ana"))).string();
  expect(JSON.parse(stored)).toMatchObject({ version: 1, user: { tokenSha256: hashToken("second") } });
  expect(stored).not.toContain("second");
});

test("no old copy undoes a removal or a new link, or removes a later user, even if it refills a wiped bucket", async () => {
  const { server, north, south } = await startPair("ana", "ben");
  await south.close();
  const oldFile = readFileSync(south.path);
  await remove(north.folder, "ana");
  await remove(north.folder, "ben");
  await add(north.folder, userOf("ben", "second"), userOf("cy"));
  await allHave([north], ["ben", "cy"]);
  await north.close();

  const bucket = await bucketAt(server);
  await bucket.destroy();
  const old = [south.folder, writeVersion1(scratchFolder({}), [userOf("ana"), userOf("ben")])].map((folder) =>
    startReceiver(server, folder),
  );
  await expectStored(server, "emberlink-users", nameKey("ana"), { name: "ana" });
  writeFileSync(north.path, oldFile);
  const all = [...old, startReceiver(server, north.folder)];
  await allHave(all, ["ben", "cy"]);
  for (const { signIn } of all) expect([signIn("ben's token"), signIn("second")]).toEqual(["unknown", "ben"]);
});

test("a removal made before a receiver joins holds against another's copy of its file", async () => {
  const server = await startNatsServer();
  const folders = [0, 1].map(() => writeVersion1(scratchFolder({}), [userOf("ana"), userOf("ben")]));
  await remove(folders[0], "ana");
  await allHave(
    folders.map((folder) => startReceiver(server, folder)),
    ["ben"],
  );
});

test("a file with no users ends the single tokens of the others", async () => {
  const server = await startNatsServer();
  await allHave([startReceiver(server, writeVersion1(scratchFolder({}), [])), startReceiver(server)], []);
});

test("without the broker users sign in and are changed, and a conflict later ends in the removal", async () => {
  const { server, north, south } = await startPair("ana", "ben");
  await server.kill();
  await south.close();
  const restarted = startReceiver(server, south.folder);
  expect([restarted.signIn("ana's token"), restarted.signIn("single")]).toEqual(["ana", "named_users"]);
  await remove(north.folder, "ana");
  await remove(south.folder, "ana");
  await add(south.folder, userOf("ana", "second"), userOf("cy"));
  await eventually(() => expect([north.signIn("ana's token"), restarted.signIn("second")]).toEqual(["unknown", "ana"]));
  await server.restart();
  await allHave([north, restarted], ["ben", "cy"]);
  expect([...north.warnings, ...restarted.warnings].join()).toMatch(/"ana" was changed in two places.*removed/);
});

test("a bucket that is wiped, or an entry that is deleted, is filled again", async () => {
  const { server, north, south } = await startPair("ana");
  const bucket = await bucketAt(server);
  for (const wipe of [() => bucket.delete(nameKey("ana")), () => bucket.destroy()]) {
    await wipe();
    await expectStored(server, "emberlink-users", nameKey("ana"), { name: "ana" });
  }
  await allHave([north, south, startReceiver(server)], ["ana"]);
});

test("a file that is damaged or deleted removes nobody and opens nothing, and an edit by hand is shared", async () => {
  const { north, south } = await startPair("ana", "ben", "cy");
  writeFileSync(south.path, "{");
  await eventually(() => expect(south.warnings.join()).toContain("not JSON"));
  const edited = JSON.parse(readFileSync(north.path, "utf8"));
  writeFileSync(north.path, JSON.stringify({ ...edited, users: edited.users.filter(({ name }) => name !== "cy") }));
  await eventually(() => expect(namesOf(south.sharedUsers.users)).toEqual(["ana", "ben"]));
  expect(readFileSync(south.path, "utf8")).toBe("{");

  rmSync(south.path);
  await south.sharedUsers.refresh();
  expect(south.signIn("single")).toBe("named_users");
  await allHave([north, south], ["ana", "ben"]);
  await south.close();
  rmSync(south.path);
  const alone = startReceiver(await nowhere(), south.folder);
  expect(["single", "ana's token", "cy's token"].map(alone.signIn)).toEqual(["named_users", "ana", "unknown"]);
});

test("a crash that leaves a lock, and the file behind the bucket, delays no removal and loses nothing", async () => {
  const { server, north, south } = await startPair("ana", "ben");
  writeFileSync(`${south.path}.lock`, "");
  await remove(north.folder, "ana");
  await eventually(() => expect(south.signIn("ana's token")).toBe("unknown"));
  await south.close();
  const folder = scratchFolder({});
  cpSync(south.folder, folder, { recursive: true });
  expect(namesOf(readUsers(usersFileIn(folder)))).toEqual(["ana", "ben"]);
  utimesSync(`${usersFileIn(folder)}.lock`, 0, 0);
  await add(folder, userOf("cy"));
  await allHave([north, startReceiver(server, folder)], ["ben", "cy"]);
});

test("an entry that cannot be read is left alone, and its user does not sign in", async () => {
  const { server, north } = await startPair("ana", "ben");
  const bucket = await bucketAt(server);
  await bucket.put("misplaced", JSON.stringify({ version: 1, name: "eve", user: null, history: [] }));
  await bucket.put(nameKey("ana"), '{"version":2}');
  await eventually(() => expect(north.warnings.join()).toContain('"ana" cannot sign in here'));
  expect(["ana's token", "ben's token"].map(north.signIn)).toEqual(["unknown", "ben"]);
  await remove(north.folder, "ana");
  await add(north.folder, userOf("cy"));
  await eventually(async () => expect(await bucket.get(nameKey("cy"))).not.toBeNull());
  expect((await bucket.get(nameKey("ana"))).json()).toEqual({ version: 2 });
});

test("a broker whose bucket cannot be read does not end the single token, which must still stop robots", async () => {
  const server = await startNatsServer(
    'authorization { users: [{ user: a, password: b, permissions: { publish: { deny: "$JS.>" } } }] }',
  );
  await server.kill();
  const { broker, signIn } = startReceiver({ url: server.url.replace("//", "//a:b@") });
  expect(signIn("single")).toBe("admin");
  await server.restart();
  await eventually(() => expect(broker.connection).toBeDefined());
  expect(signIn("single")).toBe("admin");
});

test("odd names, the longest list of robots, and more users than one receiver may add are all shared", async () => {
  const server = await startNatsServer();
  const odd = ["*", ">", "a.b c", "__proto__", "\ud800", "\u001b[2J\n", "\ufdfa".repeat(21), "~"].map((name, i) =>
    userOf(name, `${i}`),
  );
  odd[0].robots = Array.from({ length: MAX_USER_ROBOTS }, (_, i) => `${i}`.padStart(64, "r"));
  const many = Array.from({ length: MAX_USERS }, (_, i) => userOf(`user ${i}`));
  const pair = [odd, many].map((users) => startReceiver(server, writeVersion1(scratchFolder({}), users)));
  await eventually(() => expect(pair[0].sharedUsers.users).toHaveLength(odd.length + MAX_USERS));
  await allHave(pair, namesOf([...odd, ...many]));
  expect(pair[1].sharedUsers.users).toContainEqual(odd[0]);
});
