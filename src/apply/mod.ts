/** Carries out a plan, and reports each change as a stream of state events. */
export { execute } from "./execute.ts";
