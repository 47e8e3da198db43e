/** Aborts at the next Ctrl-C or SIGTERM, which then no longer ends the process at once. The one after that does. */
export function onInterrupt(): AbortSignal {
  const interrupted = new AbortController();
  const handle = (): void => {
    process.off("SIGINT", handle).off("SIGTERM", handle);
    interrupted.abort();
  };
  process.on("SIGINT", handle).on("SIGTERM", handle);
  return interrupted.signal;
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}
