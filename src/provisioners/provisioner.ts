import type { Abort } from "../abort/mod.ts";
import type { BlockSchema, Value } from "../values/mod.ts";

/** What the apply gives to a provisioner that it runs. */
export interface ProvisionerContext {
  /** The root module's folder. */
  readonly dir: string;
  readonly abort: Abort;
  /** Shows one line of output to the user. */
  readonly onLine: (line: string) => void;
}

/** One type of `provisioner` block. */
export interface Provisioner {
  /** The block's arguments, without `when`, `on_failure` and `connection`. */
  readonly schema: BlockSchema;
  /**
   * Runs the provisioner with the evaluated arguments. Returns a message that says how it failed, or undefined
   * if it succeeded. Neither that message nor the output may reveal a sensitive or ephemeral argument.
   */
  run(config: Value, context: ProvisionerContext): Promise<string | undefined>;
}
