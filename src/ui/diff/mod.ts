export { renderBlock } from "./block.ts";
export { changedKeys, unlessNull } from "./edit.ts";
export { type DiffContext, row, symbolOf } from "./layout.ts";
export { renderValue } from "./value.ts";
