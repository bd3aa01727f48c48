/** The syntax tree that both the native and the JSON syntax are parsed into. */
import type { SourceRange } from "../diagnostics/mod.ts";
import type { Value } from "../values/mod.ts";

export type BinaryOperator =
  | "||"
  | "&&"
  | "=="
  | "!="
  | "<"
  | "<="
  | ">"
  | ">="
  | "+"
  | "-"
  | "*"
  | "/"
  | "%";

export interface ObjectItem {
  /** A bare name is already a string literal here; a key in parentheses is evaluated. */
  readonly key: Expression;
  readonly value: Expression;
}

export interface ForExpression {
  readonly kind: "for";
  readonly keyName?: string;
  readonly valueName: string;
  readonly collection: Expression;
  /** Set when the result is an object. */
  readonly key?: Expression;
  readonly value: Expression;
  readonly condition?: Expression;
  readonly grouped: boolean;
}

/** Both syntaxes give these nodes. A template's `if` is a conditional, and its `for` a joined `for`. */
export type Expression =
  & { readonly range: SourceRange }
  & (
    | { readonly kind: "literal"; readonly value: Value }
    | { readonly kind: "variable"; readonly name: string }
    | { readonly kind: "attribute"; readonly source: Expression; readonly name: string }
    | { readonly kind: "index"; readonly source: Expression; readonly key: Expression }
    /** `each` is applied to every element, which its one `element` node stands for. */
    | { readonly kind: "splat"; readonly source: Expression; readonly each: Expression }
    | { readonly kind: "element" }
    /** A provider's function has a name such as `provider::time::rfc3339_parse`. */
    | {
      readonly kind: "call";
      readonly name: string;
      readonly args: readonly Expression[];
      readonly expand: boolean;
    }
    | { readonly kind: "unary"; readonly operator: "!" | "-"; readonly operand: Expression }
    | {
      readonly kind: "binary";
      readonly operator: BinaryOperator;
      readonly left: Expression;
      readonly right: Expression;
    }
    | {
      readonly kind: "conditional";
      readonly condition: Expression;
      readonly yes: Expression;
      readonly no: Expression;
    }
    | { readonly kind: "tuple"; readonly items: readonly Expression[] }
    | { readonly kind: "object"; readonly items: readonly ObjectItem[] }
    | ForExpression
    /** Always a string. A template that is one interpolation is a `group`, and keeps that value's type. */
    | { readonly kind: "template"; readonly parts: readonly Expression[] }
    | { readonly kind: "join"; readonly tuple: Expression }
    | { readonly kind: "group"; readonly inner: Expression }
    /** A string in JSON syntax: a template when evaluated, plain text or an expression where one is read statically. */
    | { readonly kind: "jsonString"; readonly text: string }
  );

export type TraversalStep =
  | { readonly kind: "attribute"; readonly name: string; readonly range: SourceRange }
  | { readonly kind: "index"; readonly key: Value; readonly range: SourceRange };

/** A variable with the attribute names and constant keys that follow it: `a.b[0].c`. */
export interface Traversal {
  readonly root: string;
  readonly steps: readonly TraversalStep[];
  readonly range: SourceRange;
}

export interface Attribute {
  readonly name: string;
  readonly expression: Expression;
  readonly range: SourceRange;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  /** The range of the block's type and labels. */
  readonly range: SourceRange;
}

/** What a reader expects in a body. JSON syntax cannot tell a block from an argument without it. */
export interface BodySchema {
  readonly attributes?: readonly string[];
  /** The names in `attributes` that must be present. */
  readonly required?: readonly string[];
  /** For each block type, the names of its labels. */
  readonly blocks?: Readonly<Record<string, readonly string[]>>;
}

export interface BodyContent {
  readonly attributes: ReadonlyMap<string, Attribute>;
  /** In source order. */
  readonly blocks: readonly Block[];
}

/** The inside of a file or block. Each method throws a `DiagnosticError` that lists all that is wrong. */
export interface Body {
  /** Where to point when something is missing. */
  readonly range: SourceRange;
  /** Anything that `schema` does not name is an error. */
  content(schema: BodySchema): BodyContent;
  /** Anything that `schema` does not name is left in `rest`. */
  partialContent(schema: BodySchema): BodyContent & { readonly rest: Body };
  /** Reads a body whose arguments may have any names. */
  justAttributes(): ReadonlyMap<string, Attribute>;
}
