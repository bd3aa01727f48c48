import * as plan from "../run/plan.ts";
import type { Command } from "./command.ts";

export interface CommandEntry {
  readonly summary: string;
  load(): Promise<{ readonly command: Command }>;
}

/**
 * Every command by its name, in the order of the help text. A subcommand's name has two words. A command is
 * imported when it runs, so that a run does not load the code of the others.
 */
export const COMMANDS: ReadonlyMap<string, CommandEntry> = new Map([
  ["init", { summary: "Prepare a folder for the other commands", load: () => import("../setup/init.ts") }],
  ["validate", {
    summary: "Check that the configuration is valid",
    load: () => import("../run/validate.ts"),
  }],
  ["plan", {
    summary: "Show the changes that the configuration asks for",
    // Every other command loads nearly all that `plan` needs, so a dynamic import would only cost time.
    load: () => Promise.resolve(plan),
  }],
  ["apply", { summary: "Create or update infrastructure", load: () => import("../run/apply.ts") }],
  ["destroy", { summary: "Destroy what the state tracks", load: () => import("../run/destroy.ts") }],
  ["test", { summary: "Run the test files of a module", load: () => import("../run/test.ts") }],
  ["recover", {
    summary: "Store the work of a run that was killed",
    load: () => import("../run/recover.ts"),
  }],
  ["show", { summary: "Show the state or a saved plan", load: () => import("../run/show.ts") }],
  ["output", { summary: "Show the root module's outputs", load: () => import("../run/output.ts") }],
  ["refresh", {
    summary: "Bring the state up to date with the real objects",
    load: () => import("../run/refresh.ts"),
  }],
  ["import", { summary: "Adopt an existing object", load: () => import("../run/import.ts") }],
  ["fmt", { summary: "Rewrite files in the standard format", load: () => import("../fmt.ts") }],
  ["console", { summary: "Try out expressions", load: () => import("../inspect/console.ts") }],
  ["graph", { summary: "Print the dependencies for Graphviz", load: () => import("../inspect/graph.ts") }],
  ["taint", { summary: "Mark an instance to be replaced", load: () => import("../state/taint.ts") }],
  ["untaint", { summary: "Remove that mark", load: () => import("../state/untaint.ts") }],
  ["state list", { summary: "List the instances in the state", load: () => import("../state/list.ts") }],
  ["state show", { summary: "Show one instance in the state", load: () => import("../state/show.ts") }],
  ["state identities", {
    summary: "Print the identities of the objects in the state",
    load: () => import("../state/identities.ts"),
  }],
  ["state mv", { summary: "Give objects another address", load: () => import("../state/mv.ts") }],
  ["state rm", { summary: "Forget objects without destroying them", load: () => import("../state/rm.ts") }],
  ["state pull", { summary: "Print the state as JSON", load: () => import("../state/pull.ts") }],
  ["state push", { summary: "Replace the state with a file", load: () => import("../state/push.ts") }],
  ["state replace-provider", {
    summary: "Hand resources to another provider",
    load: () => import("../state/replace_provider.ts"),
  }],
  ["workspace list", { summary: "List the workspaces", load: () => import("../workspace/list.ts") }],
  ["workspace show", {
    summary: "Print the selected workspace's name",
    load: () => import("../workspace/show.ts"),
  }],
  ["workspace new", {
    summary: "Create a workspace and select it",
    load: () => import("../workspace/new.ts"),
  }],
  ["workspace select", { summary: "Switch to a workspace", load: () => import("../workspace/select.ts") }],
  ["workspace delete", { summary: "Delete a workspace", load: () => import("../workspace/delete.ts") }],
  ["force-unlock", {
    summary: "Remove a lock whose holder is gone",
    load: () => import("../state/force_unlock.ts"),
  }],
  ["serve", { summary: "Run a state server for a team", load: () => import("../serve.ts") }],
  ["token create", {
    summary: "Make a token for some of a server's states",
    load: () => import("../token/create.ts"),
  }],
  ["token list", { summary: "List a server's tokens", load: () => import("../token/list.ts") }],
  ["token revoke", { summary: "Remove a token from a server", load: () => import("../token/revoke.ts") }],
  ["get", { summary: "Install the modules that a folder calls", load: () => import("../setup/get.ts") }],
  ["modules", { summary: "List the modules that a folder calls", load: () => import("../setup/modules.ts") }],
  ["providers", {
    summary: "Show which providers each module needs",
    load: () => import("../providers/tree.ts"),
  }],
  ["providers lock", {
    summary: "Record the providers' checksums for any platform",
    load: () => import("../providers/lock.ts"),
  }],
  ["providers mirror", {
    summary: "Copy the providers into a mirror",
    load: () => import("../providers/mirror.ts"),
  }],
  ["providers schema", {
    summary: "Print the providers' schemas as JSON",
    load: () => import("../providers/schema.ts"),
  }],
  ["metadata functions", {
    summary: "Print the signatures of the built-in functions",
    load: () => import("../inspect/functions.ts"),
  }],
  ["login", { summary: "Get and store a registry's token", load: () => import("../setup/login.ts") }],
  ["logout", { summary: "Remove a stored token", load: () => import("../setup/logout.ts") }],
  ["completion", { summary: "Print a shell's completion script", load: () => import("./completion.ts") }],
  ["version", {
    summary: "Show the versions of holdfast and the providers",
    load: () => import("../version.ts"),
  }],
]);

/** OpenTofu's other names for commands. */
export const ALIASES: ReadonlyMap<string, string> = new Map([
  ["state ls", "state list"],
  ["state move", "state mv"],
  ["state remove", "state rm"],
]);

/** The commands that holdfast lacks, with the tools that have them. */
export const UNSUPPORTED_COMMANDS: ReadonlyMap<string, string> = new Map(
  ["query", "stacks"].map((name) => [name, "Terraform"] as const),
);
