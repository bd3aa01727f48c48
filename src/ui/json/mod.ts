/** The JSON documents of `show` and `validate`. They are kept out of `ui/mod.ts`, which every command loads. */
export { validationJson } from "../events/diagnostic.ts";
export { singleModuleJson, wholeConfigurationJson } from "./configuration.ts";
export { planJson } from "./plan.ts";
export { noStateJson, stateJson } from "./state.ts";
