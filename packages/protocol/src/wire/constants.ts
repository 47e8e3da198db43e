// Both ends rely on these constants of the wire format. Tuning constants stand beside the code that uses them.

export const VERSION = 9;

/** Fits IPv6 on a 1,280-byte path. */
export const MAX_DATAGRAM_BYTES = 1232;
/** Every path must carry this much. */
export const MIN_DATAGRAM_BYTES = 352;
export const HEADER_BYTES = 7;
export const TAG_BYTES = 16;
/** The most that the records of one packet may take. */
export const MAX_PACKET_BYTES = MAX_DATAGRAM_BYTES - HEADER_BYTES - TAG_BYTES;
export const KEY_BYTES = 32;
/** The length of the random id of one run of either end. */
export const INSTANCE_BYTES = 8;
/** IPv4 and UDP headers. Rates count them, as a radio does. */
export const IP_UDP_BYTES = 28;
/** The bytes that a datagram takes on the wire besides its records. */
export const DATAGRAM_OVERHEAD_BYTES = IP_UDP_BYTES + HEADER_BYTES + TAG_BYTES;

/** The most robots on one port. The first byte of a connection id is the robot's slot. */
export const MAX_ROBOTS = 256;
/** The low bits of the connection id in a datagram are the number of its path. */
export const MAX_PATHS = 8;
/** The most receivers that a robot may be given. */
export const MAX_RECEIVERS = 8;
export const MAX_NAME_BYTES = 64;
export const MAX_JSON_BYTES = 1000;
export const MAX_TELEMETRY_NAMES = 256;
/** The most JSON in a message, a request or an answer. */
export const MAX_BODY_BYTES = 256 * 1024;
/** The largest body, with room for its names and numbers. */
export const MAX_RELIABLE_BYTES = MAX_BODY_BYTES + 256;
export const MAX_TOPICS = 256;
export const MAX_TOPIC_NAME_BYTES = 255;
/** The largest value of a topic. */
export const MAX_TOPIC_BYTES = 8 << 20;
/** The most JSON in a topic's description, schema included. */
export const MAX_DESCRIPTION_BYTES = 256 * 1024;
export const MAX_COMMAND_NAMES = 256;
/** How many commands an operator may have sent and have no verdict on. */
export const MAX_OPEN_COMMANDS = 1024;
/** A packet number this far behind the highest of its path can no longer be distinguished from a replay. */
export const REPLAY_WINDOW = 1024;

export const LAYOUT_SLOTS = 16;
/** Each stream needs a second slot while it changes its layout. */
export const MAX_STREAMS = LAYOUT_SLOTS / 2;
/** A stream has this name and weight unless it is given others. */
export const DEFAULT_STREAM = "camera";
export const DEFAULT_WEIGHT = 1;
/** A strip may carry only the low 16 bits of its capture time while its frame is younger than this. */
export const SHORT_TIME_MAX_AGE_MS = 16_000;

export const REPORT_INTERVAL_MS = 75;
/** The robot takes a path for silent when eight reports in a row have gone missing. */
export const ROBOT_SILENCE_MS = 600;
/** After a report that is marked `idle`, the robot waits this much longer for the next. */
export const IDLE_ALLOWANCE_MS = 500;
/** Either end drops a connection that has been silent for this long, so that short counters cannot wrap unnoticed. */
export const IDLE_TIMEOUT_MS = 30_000;

/** A time on the other host's clock, in milliseconds since the connection began there. */
export type PeerMs = number & { readonly clock: "peer" };
