export { DEFAULT_KEEP, DEFAULT_MAX_BODY_MB, refuseUnguarded, type Server, startServer } from "./server.ts";
export { openStore } from "./store.ts";
