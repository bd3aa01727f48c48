/** Collects the results of conditions during a walk, for the `check_results` of the state. */
import type { CheckResult, CheckStatus } from "../../state/mod.ts";
import { idIn, type Node } from "../structure/node.ts";
import type { Structure } from "../structure/structure.ts";

interface ConditionResults {
  /** One status for each condition that has been evaluated. */
  readonly statuses: CheckStatus[];
  readonly failureMessages: string[];
}

/** What the conditions of each block gave, by instance address. A block is listed once its instances are known. */
export type CheckLog = Map<Node, Map<string, ConditionResults>>;

export function conditionCount(node: Node): number {
  switch (node.kind) {
    case "resource":
      return node.resource.preconditions.length + node.resource.postconditions.length;
    case "output":
      return node.output.preconditions.length;
    case "validation":
      return node.variable.validations.length;
    case "check":
      return node.check.assertions.length;
    default:
      return 0;
  }
}

/** Notes that the walk has reached a block. A block with no instances passes. */
export function logBlock(log: CheckLog, node: Node): Map<string, ConditionResults> {
  let byInstance = log.get(node);
  if (byInstance === undefined) log.set(node, byInstance = new Map());
  return byInstance;
}

/** Notes that an instance exists. It is unknown until its conditions have been evaluated. */
export function logInstance(log: CheckLog, node: Node, address: string): ConditionResults {
  const byInstance = logBlock(log, node);
  const results = byInstance.get(address) ?? { statuses: [], failureMessages: [] };
  byInstance.set(address, results);
  return results;
}

export function logCondition(
  log: CheckLog,
  node: Node,
  address: string,
  status: CheckStatus,
  message?: string,
): void {
  const results = logInstance(log, node, address);
  results.statuses.push(status);
  if (message !== undefined) results.failureMessages.push(message);
}

function worst(statuses: readonly CheckStatus[]): CheckStatus {
  return (["error", "fail", "unknown"] as const).find((status) => statuses.includes(status)) ?? "pass";
}

/** The results as a state stores them. A block that was not reached is unknown, as are its `planned` instances. */
export function checkResults(
  structure: Structure,
  log: CheckLog,
  planned: readonly CheckResult[] = [],
): CheckResult[] {
  const results: CheckResult[] = [];
  const plannedResults = new Map(planned.map((result) => [result.configAddress, result]));
  for (const node of structure.nodes.values()) {
    const expected = conditionCount(node);
    if (expected === 0) continue;
    const configAddress = node.kind === "validation"
      ? idIn(node.config, `var.${node.variable.name}`)
      : node.id;
    const earlier = plannedResults.get(configAddress);
    const reached = log.has(node) || (earlier?.objects.length === 0 && earlier.status === "pass");
    const byInstance = new Map(log.get(node));
    for (const { address } of earlier?.objects ?? []) {
      if (!byInstance.has(address)) byInstance.set(address, { statuses: [], failureMessages: [] });
    }
    const objects = [...byInstance].map(([address, { statuses, failureMessages }]) => {
      const status = worst(statuses.length < expected ? [...statuses, "unknown"] : statuses);
      return { address, status, failureMessages };
    }).sort((a, b) => a.address < b.address ? -1 : 1);
    results.push({
      objectKind: node.kind === "resource" || node.kind === "output" || node.kind === "check"
        ? node.kind
        : "var",
      configAddress,
      status: reached ? worst(objects.map((object) => object.status)) : "unknown",
      objects,
    });
  }
  return results;
}
