import { convert } from "@emberlink/codec";
import { describe, expect, it } from "vitest";
import { realData } from "../../../link/src/sources/testing/files.js";
import { frameOf, fromGround } from "../../../protocol/src/mavlink/testing/frames.js";
import { percentile } from "../percentile.js";
import { Walkthrough } from "../walkthrough.js";
import { emberCamera } from "../world/camera.js";
import { bytesOf, Flight, named } from "./testing/flight.js";
import { FLIGHT_LOG, readFlightLog, scoreReplay } from "./testing/flight-log.js";

it("carries two minutes of a real flight across deep, beside the walkthrough", (context) => {
  const log = readFlightLog(realData(context, FLIGHT_LOG), 120);
  const walkthrough = new Walkthrough(1);
  const frames = Array.from({ length: 60 }, (_, i) => convert(walkthrough.frameAt(i), "gray"));
  const camera = emberCamera(Walkthrough.FPS, (index) => frames[Math.abs((index % 118) - 59)]);
  const flight = new Flight("deep", { camera });
  for (const { bytes, atMs } of log) flight.sim.scheduler.at(atMs, () => flight.fromVehicle(bytes));
  const pictureAgesMs = flight.pictureAgesMs(5, 120);
  const score = scoreReplay(log, flight.runTo(123).atGround);

  expect(score).toMatchObject({
    invalid: 0,
    statusTexts: { sent: 4, same: true },
    parameters: { sent: 497, same: true },
  });
  expect(score.attitudes.arrived).toBeGreaterThan(0.8 * score.attitudes.sent);
  expect(percentile(score.attitudeTransitsMs, 0.95)).toBeLessThanOrEqual(300);
  expect(percentile(pictureAgesMs, 0.95)).toBeLessThan(500);
  expect(flight.site.alerts.map(({ value }) => value.text)).toEqual(Array(4).fill("PreArm: Need 3D Fix"));
});

describe("on 100 kbps with 20% loss", () => {
  const ITEMS = 100;
  const item = (seq, from) => from("MISSION_ITEM_INT", { seq, command: 16, x: 470_000_000 + seq });

  /** Asks for each item in turn, and again after a second and a half, as both autopilots and ground stations do. */
  function fetchMission(flight, send, from, onDone) {
    const items = [];
    const ask = (seq) => {
      if (items.length !== seq) return;
      send(from("MISSION_REQUEST_INT", { seq }));
      flight.sim.scheduler.at(flight.sim.nowMs + 1500, () => ask(seq));
    };
    ask(0);
    return ({ name, fields }) => {
      if (name !== "MISSION_ITEM_INT" || fields.seq !== items.length) return;
      if (items.push(fields.x) === ITEMS) onDone(items);
      else ask(items.length);
    };
  }

  it("carries 1,000 parameters and a mission each way while position keeps arriving", () => {
    const flight = new Flight({ rate_kbps: 100, delay_ms: 100, jitter_ms: 10, loss_percent: 20 }).runTo(5);
    const { scheduler } = flight.sim;
    scheduler.every(200, (count) =>
      flight.fromVehicle(frameOf("GLOBAL_POSITION_INT", { time_boot_ms: count, lat: 1 })),
    );
    const parameters = Array.from({ length: 1000 }, (_, index) =>
      frameOf("PARAM_VALUE", { param_id: `P${index}`, param_index: index, param_count: 1000, param_type: 9 }),
    );
    const missions = {};
    let [upload, download] = [];
    flight.onVehicle = (arrival) => {
      const { name, fields } = arrival;
      if (name === "PARAM_REQUEST_LIST") flight.fromVehicle(...parameters);
      if (name === "MISSION_REQUEST_INT") flight.fromVehicle(item(fields.seq, frameOf));
      if (name === "MISSION_COUNT")
        upload = fetchMission(
          flight,
          (frame) => flight.fromVehicle(frame),
          frameOf,
          (items) => {
            missions.uploaded = items;
            flight.fromVehicle(frameOf("MISSION_ACK"));
          },
        );
      upload?.(arrival);
    };
    flight.onGround = (arrival) => {
      const { name, fields } = arrival;
      if (name === "PARAM_VALUE" && fields.param_index === 999)
        flight.fromGround(fromGround("MISSION_COUNT", { count: ITEMS }));
      if (name === "MISSION_REQUEST_INT") flight.fromGround(item(fields.seq, fromGround));
      if (name === "MISSION_ACK")
        download = fetchMission(
          flight,
          (frame) => flight.fromGround(frame),
          fromGround,
          (items) => {
            missions.downloaded = items;
          },
        );
      download?.(arrival);
    };
    flight.fromGround(fromGround("PARAM_REQUEST_LIST"));
    const pictureAgesMs = flight.pictureAgesMs(5, 20);
    expect(flight.sim.timeUntil(() => missions.downloaded, 120_000)).toBeLessThan(120_000);

    const mission = Array.from({ length: ITEMS }, (_, seq) => 470_000_000 + seq);
    expect(missions).toEqual({ uploaded: mission, downloaded: mission });
    expect(bytesOf(named(flight.atGround, "PARAM_VALUE"))).toEqual(parameters);
    const times = [5000, ...named(flight.atGround, "GLOBAL_POSITION_INT").map(({ atMs }) => atMs), flight.sim.nowMs];
    const gapsMs = times.slice(1).map((atMs, i) => atMs - times[i]);
    expect(percentile(gapsMs, 0.95)).toBeLessThan(700);
    expect(Math.max(...gapsMs)).toBeLessThan(2000);
    expect(percentile(pictureAgesMs, 0.5)).toBeLessThan(1000);
  });
});
