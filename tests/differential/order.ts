/**
 * Whether holdfast keeps the order of changes. That OpenTofu did one thing before another may be chance, so
 * its apply graph says which orders are rules.
 */

/** A node of OpenTofu's graph, such as `terraform_data.a (destroy)`, with its place among the lines of a log. */
interface Span {
  readonly node: string;
  readonly start: number;
  end: number;
}

const PROGRESS =
  /^(\S+)( \(deposed object \w+\))?: (Creating|Modifying|Destroying|Creation complete|Modifications complete|Destruction complete)/;

export function progressSpans(output: string): Span[] {
  const spans = new Map<string, Span>();
  for (const [index, line] of output.split("\n").entries()) {
    const [, address, deposed = "", verb] = PROGRESS.exec(line) ?? [];
    if (verb === undefined) continue;
    const node = address + (verb.startsWith("Destr") ? " (destroy)" : "");
    const span = spans.get(node + deposed) ?? { node, start: index, end: Infinity };
    if (verb.endsWith("complete")) span.end = index;
    spans.set(node + deposed, span);
  }
  // Several old objects of one instance cannot be told apart by their node.
  return [...Map.groupBy(spans.values(), ({ node }) => node).values()].filter((same) => same.length === 1)
    .flat();
}

export function provisionerSpans(log: string): Span[] {
  return log.split("\n").filter(Boolean).map((line, index) => {
    const [when, address] = line.split(" ");
    return { node: address + (when === "destroy" ? " (destroy)" : ""), start: index, end: index };
  });
}

function waitsFor(dot: string): (node: string) => Set<string> {
  const name = (quoted: string) => quoted.replace("[root] ", "").replaceAll('\\"', '"');
  const edges = [...dot.matchAll(/^\s*"(.*)" -> "(.*)"$/gm)].map(([, from, to]) =>
    [name(from!), name(to!)] as const
  );
  // Under -target, OpenTofu applies nothing if the targets themselves have no change. Its graph is then empty.
  if (edges.length === 0 && dot.includes("[root]")) throw new Error(`OpenTofu's graph has no edges:\n${dot}`);
  const next = Map.groupBy(edges, ([from]) => from);
  return (node) => {
    const found = new Set([node]);
    for (const each of found) for (const [, to] of next.get(each) ?? []) found.add(to);
    found.delete(node);
    return found;
  };
}

/** OpenTofu's variables and outputs join all instances of a module. holdfast keeps them apart. */
function inSiblingModules(a: string, b: string): boolean {
  const [left, right] = [a, b].map((node) => [...node.matchAll(/module\.(\w+)(\[[^\]]*\])?/g)]);
  const fork = left!.findIndex((step, index) => step[0] !== right![index]?.[0]);
  return fork >= 0 && left![fork]![1] === right![fork]?.[1];
}

/** The rules that the logs break, among the nodes that are `related`. */
export function brokenOrders(
  dot: string,
  logs: Span[][],
  related: (first: string, then: string) => boolean,
): string[] {
  const awaited = waitsFor(dot);
  return logs.flatMap((spans) =>
    spans.flatMap((then) => {
      const firsts = awaited(then.node);
      return spans
        .filter(({ node, end }) => firsts.has(node) && end > then.start)
        .filter(({ node }) => related(node, then.node) && !inSiblingModules(node, then.node))
        .map(({ node }) => `order: ${then.node} did not wait for ${node}`);
    })
  );
}
