import { formatAddress, type ReceiverSettings } from "@emberlink/config";
import {
  type Address,
  ANY_ROBOT,
  bothKeys,
  ConnectionTable,
  EmberlinkError,
  includesKey,
  type Key,
  keyHint,
  sameAddress,
  sameKey,
  type Transmit,
  withFormerIds,
} from "@emberlink/protocol";
import type { RelayClient } from "../relay/relay-client.js";
import type { RelaySocket } from "../relay/relay-socket.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { writeTogether } from "../state/file-writer.js";
import { folderOfPort, keyIdsOf, stateDirOf } from "../state/location.js";
import { OperatorStorage } from "../state/operator-storage.js";
import { StatesByKey } from "../state/states-by-key.js";
import type { Stops } from "../state/stop-file.js";
import { UnkeyedStops } from "../state/unkeyed-stops.js";
import { RobotSession, type RobotSessionSetup, type SessionHost } from "./robot-session.js";
import { SessionKey } from "./session-key.js";

/** An error message lists at most this many robots. */
const MAX_LISTED_NAMES = 8;

export type Keys = ReadonlyMap<string, Key>;

interface RegistryHost extends SessionHost {
  /** The relay at which each session also waits for its robot. */
  readonly relay: RelayClient | undefined;
}

/** A receiver's robot sessions: either one whose robot names itself, or a fleet in which each key has a name. */
export class RobotRegistry {
  readonly unkeyedStops: UnkeyedStops;
  readonly #host: RegistryHost;
  readonly #connections: ConnectionTable<RobotSession>;
  #sole: RobotSession | undefined;
  readonly #fleet = new Map<string, RobotSession>();
  #sessions: readonly RobotSession[] = [];
  /** The sessions whose keys are accepted, each with its relay sockets by key hint. */
  readonly #accepted = new Map<RobotSession, Map<number, RelaySocket>>();
  readonly #states: StatesByKey<OperatorStorage>;
  /** The state of each robot whose key was revoked in this run, by name. */
  readonly #revoked = new Map<string, OperatorStorage>();

  /** Throws an `EmberlinkError` if the keys are refused or the state cannot be read. */
  constructor(keys: Key | Keys, settings: ReceiverSettings, inStopFile: Stops, host: RegistryHost) {
    const stateDir = stateDirOf(settings.stateDir);
    this.#host = host;
    this.#states = new StatesByKey((keyId) => new OperatorStorage(stateDir, keyId, host.warn));
    this.#connections = new ConnectionTable((from) => {
      const remedy = this.#sole ? "give both ends the same key file" : "add its key file";
      const message = `datagrams from ${formatAddress(from)} match no key; if that is your robot, ${remedy}`;
      host.warn({ code: "unknown_key", message });
    });
    const unkeyedFolder = keys instanceof Uint8Array ? undefined : folderOfPort(stateDir, settings.listen?.port);
    this.unkeyedStops = new UnkeyedStops(unkeyedFolder, host.warn);
    if (keys instanceof Uint8Array) {
      checkOldKey(keys);
      const key = new SessionKey(keys, this.#states);
      const [stopLabel, id] = [...inStopFile].at(-1) ?? [];
      key.state.stop.save(key.state.stop.id ?? id);
      this.#sole = this.#open({ key, name: undefined, stopLabel });
      this.#sessions = [this.#sole];
      return;
    }
    // A stop that was given without a name applies to every robot.
    const forAny = inStopFile.get(ANY_ROBOT);
    for (const name of forAny ? keys.keys() : []) this.unkeyedStops.set(name, forAny!);
    for (const [name, id] of inStopFile) if (name !== ANY_ROBOT) this.unkeyedStops.set(name, id);
    this.setKeys(keys);
  }

  /** The one session, unless this is a fleet. */
  get sole(): RobotSession | undefined {
    return this.#sole;
  }

  /** The same array is returned until the sessions change. */
  get sessions(): readonly RobotSession[] {
    return this.#sessions;
  }

  /** The `HOST:PORT` from which handshakes with an unknown key are arriving. */
  get unknownKeyFrom(): string | undefined {
    const address = this.#connections.unknownKeySource(this.#host.now());
    return address && formatAddress(address);
  }

  /** How many datagrams belonged to no session. */
  get unclaimed(): number {
    return this.#connections.unclaimed;
  }

  /** All stops that hold, by robot. */
  get stops(): Stops {
    const held = this.sessions.flatMap(({ endpoint }) => endpoint.channels.stops.held ?? []);
    return new Map([...this.unkeyedStops.all, ...held.map(({ robot, id }) => [robot, id] as const)]);
  }

  receive(datagram: Uint8Array, from: Address): void {
    this.#connections.route(datagram, from, this.#host.now())?.receive(datagram, from, this.#fleet.size <= 1);
  }

  /** Without a name, returns the only session if there is exactly one. */
  find(robot: string | undefined): RobotSession | undefined {
    if (this.#sole) return robot === undefined || robot === this.#sole.robot ? this.#sole : undefined;
    if (robot === undefined) return this.#fleet.size === 1 ? this.sessions[0] : undefined;
    return this.#fleet.get(robot);
  }

  /** Throws an `EmberlinkError` that lists the names that would do. */
  require(robot: string | undefined): RobotSession {
    const session = this.find(robot);
    if (session) return session;
    const names = this.sessions.flatMap((each) => (each.robot === undefined ? [] : [JSON.stringify(each.robot)]));
    const more = names.length > MAX_LISTED_NAMES ? ` or one of ${names.length - MAX_LISTED_NAMES} more` : "";
    const none = this.#sole ? "none has connected yet" : "there are no keys";
    const known = names.length === 0 ? none : `it must be ${names.slice(0, MAX_LISTED_NAMES).join(" or ")}${more}`;
    throw new EmberlinkError("unknown_robot", `"robot" names no robot that is known here; ${known}`);
  }

  /** Returns the session that sends to this robot. A sole session checks the name itself. */
  addressee(robot: string): RobotSession {
    if (this.#sole) return this.#sole;
    const session = this.require(robot ?? ANY_ROBOT);
    if (session.endpoint.robot !== undefined) return session;
    const message = `the robot ${JSON.stringify(robot)} has a key, but has not connected yet`;
    throw new EmberlinkError("unknown_robot", message);
  }

  /** Sends a stop to one robot or to all, and stores it. Returns `false` if no key matches. */
  stop(robot: string | undefined, id: string): boolean {
    const sessions = this.#sessions.filter((session) => this.#sole || robot === undefined || session.robot === robot);
    this.stopSessions(sessions, id, robot);
    // A revoked key may be put back, so a stop for all robots is stored for it too.
    if (robot === undefined) for (const state of this.#revoked.values()) state.stop.save(id);
    return sessions.length > 0;
  }

  /** Storing comes second, so that no robot's stop waits for the disk. */
  stopSessions(sessions: readonly RobotSession[], id: string, label?: string): void {
    for (const session of sessions) session.sendStop(label, id);
    writeTogether(() => {
      for (const session of sessions) session.state.stop.save(id);
    });
  }

  /** With `null` no key is accepted, and the robot reads as lost. The session goes on if it keeps one of its keys. */
  setKey(key: Key | null): void {
    const earlier = this.#sole;
    if (!earlier) throw new EmberlinkError("bad_option", `only a receiver that was given "key" can change it`);
    if (key === null) {
      this.#revoke(earlier);
      return;
    }
    checkOldKey(key);
    if (this.#accepted.has(earlier) && overlaps(key, earlier.key)) {
      this.#changeKey(earlier, key);
      return;
    }
    const next = new SessionKey(key, this.#states, earlier.state);
    this.#revoke(earlier);
    this.#sole = this.#open({ key: next, name: undefined }, earlier);
    this.#sessions = [this.#sole];
    earlier.close();
  }

  /** Applies all of the change or none of it. A session goes on if it keeps its name and one of its keys. */
  setKeys(given: Keys): { added: string[]; revoked: string[] } {
    if (this.#sole) throw new EmberlinkError("bad_option", `only a receiver that was given "keys" can change them`);
    checkDistinct(given);
    const keys = withoutSharedPast(given);
    // State that cannot be read must throw before anything has changed.
    for (const key of keys.values()) this.#states.formerOf(key);
    const inUse = new Set([...keys.values()].flatMap(bothKeys).map((key) => this.#states.of(key)));
    const gone = new Map([...this.#fleet].filter(([name, { key }]) => !overlaps(key, keys.get(name))));
    for (const [name, session] of gone) {
      this.#revoke(session);
      this.#fleet.delete(name);
      this.#revoked.set(name, session.state);
    }
    for (const [name, session] of this.#fleet) this.#changeKey(session, keys.get(name)!, name);
    // State belongs to its key. It passes to a robot's new key only if no robot has the old one.
    for (const [name, state] of this.#revoked) {
      if (inUse.has(state)) this.#revoked.delete(name);
      // A later run can then give the stop to a new key of that name.
      else if (gone.has(name) && !keys.has(name) && state.stop.id !== undefined)
        this.unkeyedStops.set(name, state.stop.id);
    }
    const added = [...keys.keys()].filter((name) => !this.#fleet.has(name));
    for (const name of added) {
      const key = new SessionKey(keys.get(name)!, this.#states, this.#revoked.get(name));
      this.#revoked.delete(name);
      key.state.stop.save(key.state.stop.id ?? this.unkeyedStops.all.get(name));
      this.unkeyedStops.delete(name);
      this.#fleet.set(name, this.#open({ key, name }, gone.get(name)));
    }
    this.#sessions = [...this.#fleet.values()];
    // This comes last, because it runs listeners, which must see a consistent registry.
    for (const [robot, session] of gone) {
      session.close();
      session.addNotice(() => ({ type: "revoked", robot }));
    }
    return { added, revoked: [...gone.keys()] };
  }

  /** Resolves once all state is on disk, or has failed a last time. */
  async close(): Promise<void> {
    for (const session of this.#sessions) session.close();
    await Promise.all([this.unkeyedStops.close(), this.#states.close()]);
  }

  #revoke(session: RobotSession): void {
    if (!this.#accepted.has(session)) return;
    // This comes first, because the close may have to leave through the relay socket.
    session.closeConnections("key_revoked");
    this.#connections.remove(session);
    for (const socket of this.#accepted.get(session)!.values()) void this.#host.relay!.detach(socket);
    this.#accepted.delete(session);
  }

  #changeKey(session: RobotSession, key: Key, name?: string): void {
    if (sameKey(key, session.key)) return;
    // This comes first, because a close may have to leave through a relay socket.
    session.setKey(new SessionKey(key, this.#states, session.state));
    this.#connections.update(session);
    this.#register(session, name);
  }

  /** `replaced` is the session of the robot's last key. */
  #open(setup: Omit<RobotSessionSetup, "slot">, replaced?: RobotSession): RobotSession {
    const { relay, now } = this.#host;
    const sockets = new Map<number, RelaySocket>();
    const transmit = (each: Transmit): void =>
      relay && sameAddress(each.to, relay.address)
        ? sockets.get(each.keyHint!)?.send(each.datagram)
        : this.#host.transmit(each);
    const session = this.#connections.add((slot) => new RobotSession({ ...setup, slot }, { ...this.#host, transmit }));
    if (replaced) session.endpoint.channels.inheritTopics(replaced.endpoint.channels, now());
    this.#accepted.set(session, sockets);
    this.#register(session, setup.name);
    return session;
  }

  /** Waits at the relay with each of the session's keys. A retired key stays, so that a robot that falls back is noticed. */
  #register(session: RobotSession, robot: string | undefined): void {
    const { relay, now } = this.#host;
    if (!relay) return;
    const sockets = this.#accepted.get(session)!;
    const keys = new Map(bothKeys(session.key).map((key) => [keyHint(nodeCrypto, key), key]));
    const onDatagram = (datagram: Uint8Array): void => {
      if (this.#connections.route(datagram, relay.address, now()) === session)
        session.receive(datagram, relay.address, this.#fleet.size <= 1);
    };
    for (const [hint, socket] of sockets) if (!keys.has(hint) && sockets.delete(hint)) void relay.detach(socket);
    for (const [hint, key] of keys) if (!sockets.has(hint)) sockets.set(hint, relay.attach({ key, robot, onDatagram }));
  }
}

/** A handshake initiation identifies its key only by a hint, so no two keys may have the same hint. */
export function checkDistinct(keys: Keys): void {
  const owners = new Map<number, string>();
  for (const [name, both] of keys) {
    checkOldKey(both, name);
    for (const key of bothKeys(both)) {
      const hint = keyHint(nodeCrypto, key);
      const other = owners.get(hint);
      if (other !== undefined) {
        const fault = includesKey(keys.get(other)!, key) ? "the same key" : "keys that a handshake cannot tell apart";
        const message = `the robots ${other} and ${name} have ${fault}; make a new key for one of them`;
        throw new EmberlinkError("bad_key", message);
      }
      owners.set(hint, name);
    }
  }
}

/** A former key's state stays where it is if another robot has that key, or came from it too. */
function withoutSharedPast(keys: Keys): Keys {
  const ids = [...keys.values()].flatMap(keyIdsOf);
  const isOwn = (id: string): boolean => ids.indexOf(id) === ids.lastIndexOf(id);
  return new Map([...keys].map(([name, key]) => [name, withFormerIds(key, key.formerIds?.filter(isOwn))]));
}

function checkOldKey(key: Key, robot: string = "the robot"): void {
  if (key.old && keyHint(nodeCrypto, key) === keyHint(nodeCrypto, key.old))
    throw new EmberlinkError(
      "bad_key",
      `a handshake cannot tell the new key of ${robot} from its old one; make another`,
    );
}

function overlaps(key: Key, other: Key | undefined): boolean {
  return other !== undefined && bothKeys(key).some((each) => includesKey(other, each));
}
