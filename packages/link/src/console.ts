// Apart from the index, so that only a command that serves the console loads ws.

export type { ConsoleFeed, ConsoleMode, FeedControls, FeedListener } from "./console/feed.js";
export { receiverFeed } from "./console/receiver-feed.js";
export { type ConsoleOptions, type ConsoleServer, serveConsole } from "./console/server.js";
export { keptToken, temporaryToken } from "./console/token.js";
