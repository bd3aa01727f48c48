/** Finds the variables that an expression refers to, and the functions that it calls. */
import { collect, type SourceRange } from "../diagnostics/mod.ts";
import { asTemplate } from "./json_string.ts";
import type { Expression, Traversal, TraversalStep } from "./syntax.ts";

export interface FunctionCall {
  readonly name: string;
  readonly range: SourceRange;
}

interface Uses {
  readonly traversals: Traversal[];
  readonly calls: FunctionCall[];
}

const constantTraversals: WeakMap<Expression, Traversal> = new WeakMap();
const usesByExpression: WeakMap<Expression, Uses> = new WeakMap();

/**
 * The expression as a traversal, if it is a variable with only constant steps. Repeated calls return the same
 * object.
 */
export function constantTraversal(expression: Expression): Traversal | undefined {
  const cached = constantTraversals.get(expression);
  if (cached) return cached;
  const steps: TraversalStep[] = [];
  let node = expression;
  for (; node.kind === "attribute" || node.kind === "index"; node = node.source) {
    const range = { file: node.range.file, start: node.source.range.end, end: node.range.end };
    if (node.kind === "attribute") steps.push({ kind: "attribute", name: node.name, range });
    else if (node.key.kind === "literal") steps.push({ kind: "index", key: node.key.value, range });
    else return undefined;
  }
  if (node.kind !== "variable") return undefined;
  const traversal = { root: node.name, steps: steps.reverse(), range: expression.range };
  constantTraversals.set(expression, traversal);
  return traversal;
}

/** The free variables, each with its longest run of constant steps, in source order. */
export function traversalsOf(expression: Expression): readonly Traversal[] {
  return usesOf(expression).traversals;
}

export function functionCallsOf(expression: Expression): readonly FunctionCall[] {
  return usesOf(expression).calls;
}

function usesOf(expression: Expression): Uses {
  let uses = usesByExpression.get(expression);
  if (!uses) {
    uses = { traversals: [], calls: [] };
    visit(expression, [], uses);
    usesByExpression.set(expression, uses);
  }
  return uses;
}

function visit(node: Expression, bound: readonly (string | undefined)[], uses: Uses): void {
  if (node.kind === "literal") return;
  const traversal = constantTraversal(node);
  if (traversal) {
    if (!bound.includes(traversal.root)) uses.traversals.push(traversal);
    return;
  }
  if (node.kind === "call") uses.calls.push({ name: node.name, range: node.range });
  if (node.kind === "for") visit(node.collection, bound, uses);
  const inner = node.kind === "for" ? [...bound, node.keyName, node.valueName] : bound;
  for (const child of childrenOf(node)) if (child) visit(child, inner, uses);
}

/** For a `for`, only the parts that see its variables. */
function childrenOf(node: Expression): readonly (Expression | undefined)[] {
  switch (node.kind) {
    case "literal":
    case "variable":
    case "element":
      return [];
    case "attribute":
      return [node.source];
    case "index":
      return [node.source, node.key];
    case "splat":
      return [node.source, node.each];
    case "call":
      // The second argument of `convert` is a type, whose words are neither variables nor functions.
      return node.name === "convert" || node.name === "core::convert" ? node.args.slice(0, 1) : node.args;
    case "unary":
      return [node.operand];
    case "binary":
      return [node.left, node.right];
    case "conditional":
      return [node.condition, node.yes, node.no];
    case "tuple":
      return node.items;
    case "object":
      return node.items.flatMap(({ key, value }) => [key, value]);
    case "for":
      return [node.key, node.value, node.condition];
    case "template":
      return node.parts;
    case "join":
      return [node.tuple];
    case "group":
      return [node.inner];
    case "jsonString":
      // A malformed template is reported when it is evaluated; it may be meant as plain text.
      return [collect([], () => asTemplate(node))];
  }
}
