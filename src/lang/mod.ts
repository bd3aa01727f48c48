/** Evaluates expressions and decodes bodies. The built-in functions are in `functions/`. */
export { applySteps, getAttribute } from "./access.ts";
export { type BodyLayout, bodyLayoutOf } from "./body_layout.ts";
export { bodyExpressions, layoutTraversals, rangeOfPath } from "./body_search.ts";
export { callFunction } from "./call.ts";
export { decodeBody } from "./decode_body.ts";
export { evaluate } from "./evaluate.ts";
export * from "./function.ts";
export * from "./functions/mod.ts";
export { wildcardMatcher } from "./functions/files/wildcard.ts";
export { limitMemory, OUT_OF_MEMORY } from "./limits.ts";
export { parseReference, type Reference } from "./reference.ts";
export { abridged, referencedValues, withReferencedValues } from "./referenced_values.ts";
export * from "./scope.ts";
export { convertToConstraint, parseTypeConstraint, type TypeConstraint } from "./type_constraint.ts";
