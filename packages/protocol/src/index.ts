export { EmberlinkError, type ErrorCode } from "./error.js";
