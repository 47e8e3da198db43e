/**
 * Why a page is not let in. A page cannot read the status of a refused upgrade, so each reason is a WebSocket close code
 * (RFC 6455, section 7.4.2).
 */
export const REFUSAL_CODES = { unknown: 4401, named_users: 4403, expired: 4410, full: 4429 } as const;

export type Refusal = keyof typeof REFUSAL_CODES;

/** How the refusal of a command from a page without control begins. */
export const NEEDS_CONTROL = "take control of";
