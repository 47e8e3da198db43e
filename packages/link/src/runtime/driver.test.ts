import { expect, onTestFinished, test, vi } from "vitest";
import { Driver } from "./driver.js";

function driven(onEvent = () => {}) {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => vi.useRealTimers());
  const calls = [];
  const events = [];
  const clock = { suspends: 0, now: () => Date.now() };
  const endpoint = {
    handleDatagram: () => calls.push("datagram"),
    handleSuspend: () => calls.push("suspend"),
    handleTimeout: (nowMs) => calls.push(nowMs),
    pollTransmit: () => undefined,
    pollEvent: () => events.shift(),
    nextDeadline: () => Date.now() + 100,
  };
  return { calls, events, clock, driver: new Driver(endpoint, clock, { onTransmit() {}, onEvent }) };
}

test("the endpoint hears of a suspend once, before the next datagram", () => {
  const { calls, clock, driver } = driven();
  clock.suspends = 1;
  driver.receive(new Uint8Array(1), {});
  expect(calls).toEqual(["suspend", "datagram", 0]);
});

test("many wakes make one run, and a stop leaves no timer", () => {
  const { calls, driver } = driven();
  driver.wake();
  driver.wake();
  vi.advanceTimersByTime(250);
  driver.stop();
  expect([calls, vi.getTimerCount()]).toEqual([[0, 100, 200], 0]);
});

test("a datagram that puts off the deadline moves the timer, unless it is by very little", () => {
  const { calls, driver } = driven();
  for (const waitMs of [5, 100, 50, 100]) {
    driver.receive(new Uint8Array(1), {});
    vi.advanceTimersByTime(waitMs);
  }
  expect(calls.filter((call) => call !== "datagram")).toEqual([0, 5, 100, 105, 155, 255]);
});

test("a listener that throws does not stop the link", () => {
  const { calls, events, driver } = driven(() => {
    throw new Error("listener");
  });
  events.push("alert");
  expect(() => driver.receive(new Uint8Array(1), {})).toThrow("listener");
  vi.advanceTimersByTime(100);
  expect(calls.at(-1)).toBe(100);
});
