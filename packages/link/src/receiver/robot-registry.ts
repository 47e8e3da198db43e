import { formatAddress, type ReceiverSettings } from "@emberlink/config";
import {
  type Address,
  ANY_ROBOT,
  ConnectionTable,
  EmberlinkError,
  keyHint,
  sameAddress,
  type Transmit,
} from "@emberlink/protocol";
import type { RelayClient } from "../relay/relay-client.js";
import type { RelaySocket } from "../relay/relay-socket.js";
import { nodeCrypto } from "../runtime/node-crypto.js";
import { folderOfPort, stateDirOf } from "../state/location.js";
import { OperatorStorage } from "../state/operator-storage.js";
import { StatesByKey } from "../state/states-by-key.js";
import type { Stops } from "../state/stop-file.js";
import { UnkeyedStops } from "../state/unkeyed-stops.js";
import { RobotSession, type RobotSessionSetup, type SessionHost } from "./robot-session.js";

/** An error message lists at most this many robots. */
const MAX_LISTED_NAMES = 8;

export type Keys = ReadonlyMap<string, Uint8Array>;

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
  /** The sessions whose keys are accepted, each with its relay socket if there is a relay. */
  readonly #accepted = new Map<RobotSession, RelaySocket | undefined>();
  readonly #states: StatesByKey<OperatorStorage>;
  /** The state of each robot whose key was revoked in this run, by name. */
  readonly #revoked = new Map<string, OperatorStorage>();

  /** Throws an `EmberlinkError` if the keys are refused or the state cannot be read. */
  constructor(keys: Uint8Array | Keys, settings: ReceiverSettings, inStopFile: Stops, host: RegistryHost) {
    const stateDir = stateDirOf(settings.stateDir);
    this.#host = host;
    this.#states = new StatesByKey((key) => new OperatorStorage(stateDir, key, host.warn));
    this.#connections = new ConnectionTable((from) => {
      const remedy = this.#sole ? "give both ends the same key file" : "add its key file";
      const message = `datagrams from ${formatAddress(from)} match no key; if that is your robot, ${remedy}`;
      host.warn({ code: "unknown_key", message });
    });
    const unkeyedFolder = keys instanceof Uint8Array ? undefined : folderOfPort(stateDir, settings.listen?.port);
    this.unkeyedStops = new UnkeyedStops(unkeyedFolder, host.warn);
    if (keys instanceof Uint8Array) {
      const state = this.#states.of(keys);
      const [stopLabel, id] = [...inStopFile].at(-1) ?? [];
      state.stop.save(state.stop.id ?? id);
      this.#sole = this.#open({ key: keys, name: undefined, state, stopLabel });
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
    for (const session of sessions) session.sendStop(robot, id);
    // Storing comes second, so that no robot's stop waits for the disk.
    for (const session of sessions) session.state.stop.save(id);
    // A revoked key may be put back, so a stop for all robots is stored for it too.
    if (robot === undefined) for (const state of this.#revoked.values()) state.stop.save(id);
    return sessions.length > 0;
  }

  /** With `null` no key is accepted, and the robot reads as lost. */
  setKey(key: Uint8Array | null): void {
    const earlier = this.#sole;
    if (!earlier) throw new EmberlinkError("bad_option", `only a receiver that was given "key" can change it`);
    const same = key !== null && Buffer.compare(key, earlier.key) === 0;
    if (same && this.#accepted.has(earlier)) return;
    const state = key === null ? earlier.state : this.#states.of(key);
    this.#revoke(earlier);
    if (key === null) return;
    this.#states.move(earlier.state, state);
    this.#sole = this.#open({ key, name: undefined, state }, earlier);
    this.#sessions = [this.#sole];
    earlier.close();
  }

  /** Applies all of the change or none of it. A session whose name and key are unchanged is not touched. */
  setKeys(keys: Keys): { added: string[]; revoked: string[] } {
    if (this.#sole) throw new EmberlinkError("bad_option", `only a receiver that was given "keys" can change them`);
    checkDistinct(keys);
    const gone = new Map(
      [...this.#fleet].filter(([name, { key }]) => Buffer.compare(key, keys.get(name) ?? Buffer.alloc(0)) !== 0),
    );
    const added = [...keys]
      .filter(([name]) => gone.has(name) || !this.#fleet.has(name))
      .map(([name, key]) => ({ name, key, state: this.#states.of(key) }));
    for (const [name, session] of gone) {
      this.#revoke(session);
      this.#fleet.delete(name);
      this.#revoked.set(name, session.state);
    }
    // State belongs to its key. It passes to a robot's new key only if no robot has the old one.
    const inUse = new Set(added.map(({ state }) => state));
    for (const [name, state] of this.#revoked) {
      const successor = added.find((each) => each.name === name)?.state;
      if (successor && !inUse.has(state)) this.#states.move(state, successor);
      if (successor || inUse.has(state)) this.#revoked.delete(name);
      // A later run can then give the stop to a new key of that name.
      else if (gone.has(name) && state.stop.id !== undefined) this.unkeyedStops.set(name, state.stop.id);
    }
    for (const setup of added) {
      setup.state.stop.save(setup.state.stop.id ?? this.unkeyedStops.all.get(setup.name));
      this.unkeyedStops.delete(setup.name);
      this.#fleet.set(setup.name, this.#open(setup, gone.get(setup.name)));
    }
    this.#sessions = [...this.#fleet.values()];
    // This comes last, because it runs listeners, which must see a consistent registry.
    for (const [robot, session] of gone) {
      session.close();
      session.addNotice(() => ({ type: "revoked", robot }));
    }
    return { added: added.map(({ name }) => name), revoked: [...gone.keys()] };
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
    void this.#host.relay?.detach(this.#accepted.get(session)!);
    this.#accepted.delete(session);
  }

  /** `replaced` is the session of the robot's last key. */
  #open(setup: Omit<RobotSessionSetup, "slot">, replaced?: RobotSession): RobotSession {
    const { relay, now } = this.#host;
    const transmit = (each: Transmit): void =>
      relay && sameAddress(each.to, relay.address) ? relaySocket!.send(each.datagram) : this.#host.transmit(each);
    const session = this.#connections.add((slot) => new RobotSession({ ...setup, slot }, { ...this.#host, transmit }));
    if (replaced) session.endpoint.channels.inheritTopics(replaced.endpoint.channels, now());
    const onDatagram = (datagram: Uint8Array): void => {
      if (this.#connections.route(datagram, relay!.address, now()) === session)
        session.receive(datagram, relay!.address, this.#fleet.size <= 1);
    };
    const relaySocket = relay?.attach({ key: setup.key, robot: setup.name, onDatagram });
    this.#accepted.set(session, relaySocket);
    return session;
  }
}

/** A handshake initiation identifies its key only by a hint, so no two keys may have the same hint. */
export function checkDistinct(keys: Keys): void {
  const owners = new Map<number, string>();
  for (const [name, key] of keys) {
    const hint = keyHint(nodeCrypto, key);
    const other = owners.get(hint);
    if (other !== undefined) {
      const fault =
        Buffer.compare(key, keys.get(other)!) === 0 ? "the same key" : "keys that a handshake cannot tell apart";
      const message = `the robots ${other} and ${name} have ${fault}; make a new key for one of them`;
      throw new EmberlinkError("bad_key", message);
    }
    owners.set(hint, name);
  }
}
