export const MAX_PENDING_ALERTS = 256;
