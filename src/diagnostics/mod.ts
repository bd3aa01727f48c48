export * from "./conceal.ts";
export * from "./decode_text.ts";
export * from "./diagnostic.ts";
export * from "./limit_error.ts";
export * from "./log.ts";
export * from "./source.ts";
