import { keyIdsOf } from "@emberlink/link";
import { Kvm } from "@nats-io/kv";
import { beforeEach, describe, expect, test } from "vitest";
import { eventually } from "../../../link/src/testing/ends.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { PEER_OLD_MS } from "./cluster.js";
import { connectRobot, keyFor, type Member, seesUp, startMember } from "./testing/member.js";
import {
  expectStored,
  type NatsServer,
  natsClient,
  requireNatsServer,
  routeTo,
  startNatsServer,
} from "./testing/nats-server.js";

let server: NatsServer;
beforeEach(async (context) => {
  requireNatsServer(context);
  server = await startNatsServer();
});

const stopAt = ({ receiver }: Member, robot: string) => receiver.status(robot).stop;
const confirmed = (member: Member, robot: string) =>
  eventually(() => {
    expect(stopAt(member, robot)?.confirmed).toBe(true);
    return stopAt(member, robot)!.id;
  });

const stored = (bucket: string, key: string, expected: object) => expectStored(server, bucket, key, expected);

async function requester() {
  const client = await natsClient([server]);
  return async (subject: string, body: object | string = "") => {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    return (await client.request(`emberlink-request.${subject}`, text, { timeout: 20_000 })).json();
  };
}

describe("the directory", () => {
  test("lists a robot at the receiver that has it, and keeps listing it when that receiver is dead", async () => {
    const north = await startMember(server.url, "north", { robots: ["a.* >"] });
    const south = await startMember(server.url, "south", { robots: ["a.* >"] });
    north.cluster.announceConsole("https://north.example/");
    await connectRobot(north, "a.* >");
    await seesUp(south, "a.* >");
    expect(north.cluster.remoteRobots().size).toBe(0);
    expect(south.cluster.receivers()).toMatchObject([{ name: "north", consoleUrl: "https://north.example/" }]);
    await stored("emberlink-robots", "a=2E=2A=20=3E", { receiver: "north" });

    await north.close();
    const { cluster } = await startMember(server.url, "east", { robots: [] });
    await eventually(() =>
      expect(cluster.remoteRobots().get("a.* >")).toMatchObject({ receiver: "north", summary: null }),
    );
    expect(cluster.receivers()).toContainEqual({ name: "north", consoleUrl: null, ageMaxMs: null });
  });

  test("drops a robot whose key is gone", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const south = await startMember(server.url, "south", { robots: [] });
    await stored("emberlink-robots", "ant", { receiver: "north" });
    north.receiver.setKeys({});
    await eventually(() => expect(south.cluster.remoteRobots().size).toBe(0));
  });

  test("does not take a report that waited in the broker for new", async () => {
    const client = await natsClient([server]);
    const polls: string[] = [];
    client.subscribe("emberlink-peer.poll", { callback: (_, { reply }) => void polls.push(reply!) });
    const { cluster } = await startMember(server.url, "north", { robots: [] });
    await eventually(() => expect(polls.length).toBeGreaterThan(4));
    client.publish(polls[0]!, JSON.stringify({ version: 1, name: "south", consoleUrl: null, ageMs: 0, robots: [] }));
    await eventually(() => expect(cluster.receivers()).toHaveLength(1));
    expect(cluster.receivers()[0]!.ageMaxMs).toBeGreaterThanOrEqual(PEER_OLD_MS);
  });

  test("warns of two receivers with one name", async () => {
    await startMember(server.url, "north", { robots: [] });
    const { warnings } = await startMember(server.url, "north", { robots: [] });
    await eventually(() => expect(warnings.join()).toContain('also named "north"'));
  });
});

describe("a stop", () => {
  test("holds at a standby, and ends there when the robot is released elsewhere", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const setup = { robots: ["ant"], stateDir: scratchFolder() };
    const south = await startMember(server.url, "south", setup);
    await connectRobot(north, "ant");
    const id = north.receiver.stop("ant");
    await eventually(() => expect(stopAt(south, "ant")?.id).toBe(id));
    await south.close();
    north.receiver.release("ant", await confirmed(north, "ant"), { budgetMs: 10_000 });
    await stored("emberlink-stops", "ant", { stop: null, ended: [id] });

    const restarted = await startMember(server.url, "south", setup);
    expect(stopAt(restarted, "ant")?.id).toBe(id);
    await eventually(() => expect(stopAt(restarted, "ant")).toBeNull());
    expect(stopAt(north, "ant")).toBeNull();
  });

  test("ends at a receiver that the robot has just left, once that finds the link lost", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const { sender } = await connectRobot(north, "ant");
    const id = north.receiver.stop("ant");
    await confirmed(north, "ant");
    await stored("emberlink-stops", "ant", { stop: id });
    const buckets = new Kvm(await natsClient([server]));
    const released = { version: 1, stop: null, ended: [id], releasedBy: keyIdsOf(keyFor("ant")) };
    const bucket = await buckets.open("emberlink-stops");
    await bucket.put("ant", JSON.stringify(released));
    // Entries arrive in order, so the receiver has the release once it has this.
    north.receiver.setKeys({ ant: keyFor("ant"), bee: keyFor("bee") });
    await bucket.put("bee", JSON.stringify({ ...released, stop: "0".repeat(16) }));
    await eventually(() => expect(stopAt(north, "bee")).not.toBeNull());
    expect(stopAt(north, "ant")?.id).toBe(id);
    await sender.close();
    await eventually(() => expect(stopAt(north, "ant")).toBeNull());
  });

  test.for(["ant", null])("for %s outlasts a cut and a restart of the receiver that gave it", async (robot) => {
    const route = await routeTo(server);
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    await stored("emberlink-robots", "ant", { receiver: "north" });
    await north.close();
    route.cut();
    const setup = { robots: [], stateDir: scratchFolder() };
    const south = await startMember(route.url, "south", setup);
    const id = south.cluster.stop(robot);
    await south.close();
    await startMember(server.url, "south", setup);
    await stored("emberlink-stops", "ant", { stop: id });

    const restarted = await startMember(server.url, "north", { robots: ["ant"] });
    const { sender } = await connectRobot(restarted, "ant");
    await eventually(() => expect(sender.status().stop).toBe(id));
  });

  test("that was given during a cut is not cleared by the release of another", async () => {
    const route = await routeTo(server);
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const south = await startMember(route.url, "south", { robots: ["ant"] });
    const { sender } = await connectRobot(north, "ant");
    await seesUp(south, "ant");
    route.cut();
    const hidden = south.cluster.stop("ant");
    north.receiver.stop("ant");
    const released = await confirmed(north, "ant");
    north.receiver.release("ant", released);
    await stored("emberlink-stops", "ant", { stop: null, ended: [released] });
    route.restore();
    await eventually(() => expect([sender.status().stop, stopAt(south, "ant")?.id]).toEqual([hidden, hidden]));
  });

  test("for another receiver's robot does not stop the robot of a single key", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const south = await startMember(server.url, "south", { key: keyFor("bee") });
    await connectRobot(north, "ant");
    await connectRobot(south, "bee");
    expect(south.cluster.stop("ant")).toBe(await confirmed(north, "ant"));
    expect(stopAt(south, "bee")).toBeNull();
    expect(north.cluster.stop(null)).toBe(await confirmed(south, "bee"));
  });

  test("for all ends at a standby with a single key that has never seen the robot", async () => {
    const north = await startMember(server.url, "north", { key: keyFor("ant") });
    const south = await startMember(server.url, "south", { key: keyFor("ant") });
    await connectRobot(north, "ant");
    await seesUp(south, "ant");
    const id = north.cluster.stop(null);
    await eventually(() => expect(south.receiver.status().stop?.id).toBe(id));
    north.receiver.release("ant", await confirmed(north, "ant"), { budgetMs: 10_000 });
    await eventually(() => expect(south.receiver.status().stop).toBeNull());
  });

  test("is not ended by the release of another robot that has the same name", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant"] });
    const south = await startMember(server.url, "south", { key: keyFor("other") });
    await connectRobot(south, "ant", { key: keyFor("other") });
    const id = north.cluster.stop("ant");
    south.receiver.release("ant", await confirmed(south, "ant"));
    await stored("emberlink-stops", "ant", { stop: null });
    const { sender } = await connectRobot(north, "ant");
    await eventually(() => expect(sender.status().stop).toBe(id));
  });
});

describe("a request", () => {
  async function twoReceivers(takesCommands = false) {
    const north = await startMember(server.url, "north", { robots: ["ant"], takesCommands });
    const south = await startMember(server.url, "south", { robots: ["ant", "bee"], takesCommands });
    const { sender } = await connectRobot(south, "ant", { commands: { lamp: { budgetMs: 1000 } } });
    await seesUp(north, "ant");
    await eventually(() => expect(south.cluster.receivers()).toHaveLength(1));
    return { north, south, sender, request: await requester() };
  }

  test("stops one robot or all whatever its body, and is audited", async () => {
    const { south, sender, request } = await twoReceivers();
    const audited: object[] = [];
    south.receiver.on("audit", (entry) => audited.push(entry));
    const { id } = await request("ant.stop", "{not json");
    await eventually(() => expect(audited).toContainEqual(expect.objectContaining({ action: "stop", robot: "ant" })));
    await eventually(() => expect(sender.status().stop).not.toBeNull());
    expect([id, stopAt(south, "bee")]).toEqual([expect.stringMatching(/^[0-9a-f]{16}$/), null]);
    expect(await request("~.stop")).toMatchObject({ type: "accepted" });
    await eventually(() => expect(stopAt(south, "bee")).not.toBeNull());
    expect((await request("cat.stop")).warning).toContain("no receiver is known");
  });

  test("to stop shares its stop with those that arrive with it, and each is answered", async () => {
    const { sender, request } = await twoReceivers();
    const replies = await Promise.all(Array.from({ length: 300 }, () => request("ant.stop")));
    const ids = new Set(replies.map(({ id }) => id));
    expect(ids.size).toBeLessThan(10);
    await eventually(() => expect(sender.status().stop).toMatch(/^[0-9a-f]{16}$/));
  });

  test("to stop an unknown name is refused before such names can fill the bucket", async () => {
    const north = await startMember(server.url, "north", { robots: ["ant", "bee"] });
    await stored("emberlink-stops", "cat", { stop: north.cluster.stop("cat") });
    const [client, request] = [await natsClient([server]), await requester()];
    const entry = JSON.stringify({ version: 1, stop: "0".repeat(16), ended: [], releasedBy: [] });
    for (const name of [...Array(16_384).keys(), "bee"]) client.publish(`$KV.emberlink-stops.${name}`, entry);
    await eventually(() => expect(stopAt(north, "bee")).not.toBeNull());
    expect(await request("dog.stop")).toMatchObject({ code: "too_many_names" });
    for (const name of ["ant", "cat"]) expect(await request(`${name}.stop`)).toMatchObject({ type: "accepted" });
  });

  test("stops a robot whose receiver has just died, once it comes to another", async () => {
    const { north, south, request } = await twoReceivers();
    await south.close();
    const { id, receiver } = await request("ant.stop");
    const { sender } = await connectRobot(north, "ant");
    await eventually(() => expect([receiver, sender.status().stop]).toEqual(["north", id]));
  });

  test("gives a message, acknowledges an alert, and says why it cannot do more", async () => {
    const { south, sender, request } = await twoReceivers();
    const messages: object[] = [];
    sender.on("message", (message) => messages.push(message));
    const { id } = await request("ant.message", { tag: "route", data: [1] });
    await eventually(() => expect(messages).toMatchObject([{ id, tag: "route", data: [1] }]));
    sender.alert("gas");
    const alert = await eventually(() => south.receiver.openAlerts()[0] ?? Promise.reject(new Error("no alert")));
    expect(await request("ant.acknowledge", { id: alert.id })).toMatchObject({ type: "applied", wasOpen: true });
    expect(south.receiver.openAlerts()).toEqual([]);

    const { stamp } = await request("ant.ping");
    expect(await request("ant.command", { name: "lamp", stamp })).toMatchObject({ code: "not_allowed" });
    expect(await request("ant.release", { stop: "0".repeat(16), stamp })).toMatchObject({ code: "not_allowed" });
    expect(await request("ant.message", { tag: "a", budgetMs: 500 })).toMatchObject({ code: "bad_input" });
    expect(await request("cat.message", { tag: "a" })).toMatchObject({ code: "unknown_robot" });
    expect((await request("ant.halt")).message).toContain("must end in one of stop");
  });

  test("gives a command or a release only if its stamp proves it in time", async () => {
    const { south, sender, request } = await twoReceivers(true);
    const [commands, outcomes] = [[] as unknown[], new Map<string, string>()];
    sender.on("command", ({ data }) => commands.push(data));
    south.receiver.on("outcome", ({ id, outcome }) => outcomes.set(id, outcome));
    const outcomeOf = async (subject: string, body: object) => {
      const { id } = await request(subject, body);
      return eventually(() => outcomes.get(id) ?? Promise.reject(new Error("no outcome")));
    };
    const fresh = async () => (await request("ant.ping")).stamp;
    const [old, issuedAtMs] = [await fresh(), performance.now()];
    await eventually(async () =>
      expect(await outcomeOf("ant.command", { name: "lamp", data: "new", stamp: await fresh() })).toBe("delivered"),
    );
    await eventually(() => expect(performance.now() - issuedAtMs).toBeGreaterThan(1100));
    expect(await outcomeOf("ant.command", { name: "lamp", data: "late", stamp: old })).toBe("expired");
    await eventually(async () => {
      const afterMs = performance.now() - issuedAtMs;
      expect(await outcomeOf("ant.command", { name: "lamp", data: "after", stamp: old, afterMs })).toBe("delivered");
    });
    const refusals = [{}, { stamp: `${"0".repeat(16)}-1` }, { stamp: await fresh(), afterMs: 9999 }];
    const replies = await Promise.all(
      refusals.map((proof) => request("ant.command", { name: "lamp", data: "no", ...proof })),
    );
    expect(replies.map(({ code }) => code)).toEqual(["bad_input", "stale_stamp", "bad_input"]);
    expect(new Set(commands)).toEqual(new Set(["new", "after"]));

    south.receiver.stop("ant");
    const stop = await confirmed(south, "ant");
    expect(await outcomeOf("ant.release", { stop, stamp: old, budgetMs: 1000 })).toBe("expired");
    expect(sender.status().stop).toBe(stop);
    await eventually(async () =>
      expect(await outcomeOf("ant.release", { stop, stamp: await fresh() })).toBe("delivered"),
    );
    expect(sender.status().stop).toBeNull();
  });
});
