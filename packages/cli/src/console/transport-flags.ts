/** The flags of `consoleTransportSettings`, for every command that serves the console. */
export const TRANSPORT_FLAGS = [
  "--console-cert <FILE>",
  "--console-key <FILE>",
  "--console-plain-http",
  "--console-url <URL>",
  "--console-proxy <ADDRESS>",
] as const;
