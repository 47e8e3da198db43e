export { auditText, CONTROL_END_TEXTS } from "./audit-text.js";
export { isViewerAction } from "./viewer-actions.js";
