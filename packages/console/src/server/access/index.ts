export { isLoopback } from "../http/page-urls.js";
export { newToken } from "../http/token.js";
export { type ConsoleAddress, readAddress, writeAddress } from "./address-file.js";
export { MAX_USER_ROBOTS, nameKey } from "./stored-user.js";
export { hasExpired, ROLES, type User } from "./user.js";
export { changeUsers, clusterFileIn, hashToken, MAX_USERS, readUsers, usersFileIn } from "./users-file.js";
