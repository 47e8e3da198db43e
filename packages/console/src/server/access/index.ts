export { newToken } from "../http/token.js";
export { type ConsoleAddress, readAddress, writeAddress } from "./address-file.js";
export { hasExpired, ROLES, type User } from "./user.js";
export { changeUsers, hashToken, MAX_USERS, readUsers, usersFileIn } from "./users-file.js";
