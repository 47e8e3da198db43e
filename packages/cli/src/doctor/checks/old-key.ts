// What doctor finds in the middle of a change of key.

import { fail, warn } from "./check.js";

export const STILL_OLD = warn(
  "the robot has not changed over to its new key",
  "copy the key file to the robot, and send its emberlink SIGHUP",
);

export const NO_NEW_KEY = fail(
  "the running recv has only the old key",
  "give recv this key file, and send it SIGHUP, before the robot changes over",
);

export const NO_NEW_TOKEN = fail(
  "the relay has only the old key's token",
  `make the token with "emberlink token", copy it to the relay, and send the relay SIGHUP`,
);
