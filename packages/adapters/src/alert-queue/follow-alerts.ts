import { type AlertEvent, type Receiver, registryOf } from "@emberlink/link";

/**
 * Calls `onAlert` for each new alert before the receiver stores it, until `signal` aborts. It is also called for all
 * open alerts, now and whenever the keys change, so it may be given one twice.
 */
export function followAlerts(receiver: Receiver, onAlert: (alert: AlertEvent) => void, signal: AbortSignal): void {
  let known: unknown;
  // A new session restores its alerts without an event.
  const findRestored = (): void => {
    const { sessions } = registryOf(receiver);
    if (sessions === known) return;
    known = sessions;
    for (const alert of receiver.openAlerts()) onAlert(alert);
  };
  // `events()` would not do: its reader takes messages, and runs only after the receiver has stored the alert.
  receiver.on("alert", onAlert).on("status", findRestored);
  signal.addEventListener("abort", () => receiver.off("alert", onAlert).off("status", findRestored));
  findRestored();
}
