// The page compiles against this file, so it uses nothing of Node.

/** The most robots of other receivers that a console lists. */
export const MAX_CLUSTER_ROBOTS = 10_000;

/** Up to this many robots, every status is sent, and the page has a tile for each even with other receivers. */
export const SMALL_FLEET = 24;

/** An older picture is stale. The terminal's view uses the same limit. */
export const STALE_MS = 2000;
