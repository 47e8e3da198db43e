import { expect, test } from "vitest";
import { AgeRace } from "./age-race.js";

test("the history keeps the worst age of each quarter second, in its place in time, for 30 s", () => {
  const race = new AgeRace();
  race.noteAges({ emberlink: 300, tcp: null }, 0);
  race.noteAges({ emberlink: 200, tcp: null }, 100);
  race.noteAges({ emberlink: 100, tcp: 900 }, 500);
  expect(race.state.history.agesMs).toEqual([
    { emberlink: 300, tcp: null },
    { emberlink: null, tcp: null },
    { emberlink: 100, tcp: 900 },
  ]);
  race.noteAges({ emberlink: 1, tcp: 2 }, 1e9);
  expect(race.state.history.agesMs).toHaveLength(120);
});

test("each side's recovery runs from the end of the cut until its picture is first under a second old", () => {
  const race = new AgeRace();
  race.noteCut(true, 1000);
  race.noteAges({ emberlink: 300, tcp: 300 }, 1100);
  expect(race.state.lastCut).toBeNull();
  race.noteCut(false, 5000);
  race.noteAges({ emberlink: 200, tcp: 4400 }, 5400);
  expect(race.state.lastCut.recoveryMs).toEqual({ emberlink: 400, tcp: null });
  race.noteAges({ emberlink: 200, tcp: 999 }, 9000);
  expect(race.state.lastCut.recoveryMs).toEqual({ emberlink: 400, tcp: 4000 });
  race.forgetCut();
  expect(race.state.lastCut).toBeNull();
});

test("a cut too short to make a picture a second old has no recovery to time", () => {
  const race = new AgeRace();
  race.noteCut(true, 1000);
  race.noteCut(false, 1150);
  race.noteAges({ emberlink: 300, tcp: 300 }, 1155);
  expect(race.state.lastCut).toEqual({ durationMs: 150, recoveryMs: null });
});
