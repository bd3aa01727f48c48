/**
 * Records what an evaluation read, so that a later walk can tell that it would get the same result, and skip it.
 * Evaluation depends only on its scope: the values of its references, and the functions that it calls.
 */
import { collect } from "../../diagnostics/mod.ts";
import type { Traversal } from "../../hcl/mod.ts";
import { isDeterministic, type Resolved, type Scope } from "../../lang/mod.ts";
import { deepMarks, elementsIn, identical, isWhollyKnown, type Value } from "../../values/mod.ts";

/** Past these sizes, keeping and comparing the reads would cost more than evaluating again. */
const MAX_REFERENCES = 32;
const MAX_ELEMENTS = 100;

/** Marked values are left out, since `identical` ignores marks, and an ephemeral value must not be kept. */
function isComparable(value: Value): boolean {
  return isWhollyKnown(value) && deepMarks(value) === 0 && elementsIn(value) <= MAX_ELEMENTS;
}

export class Reads {
  /** Undefined once the evaluation has read something that cannot be compared later, such as a file. */
  #references: (readonly [Traversal, Resolved])[] | undefined = [];

  /** Returns `scope`, changed to record all that is read from it. */
  watch(scope: Scope): Scope {
    return {
      ...scope,
      resolve: (traversal) => {
        const references = this.#references;
        // It stays undefined if `resolve` throws, since `try` may turn that error into a value.
        this.#references = undefined;
        const resolved = scope.resolve(traversal);
        if (references === undefined || !isComparable(resolved.value)) return resolved;
        if (!references.some(([seen]) => seen === traversal)) references.push([traversal, resolved]);
        if (references.length <= MAX_REFERENCES) this.#references = references;
        return resolved;
      },
      lookupFunction: (name) => {
        if (!isDeterministic(name)) this.#references = undefined;
        return scope.lookupFunction(name);
      },
    };
  }

  /** Whether the evaluation would certainly give the same result in `scope`. */
  holdIn(scope: Scope): boolean {
    return this.#references?.every(([traversal, then]) => {
      const now = collect([], () => scope.resolve(traversal));
      return now?.consumed === then.consumed && isComparable(now.value) && identical(now.value, then.value);
    }) ?? false;
  }
}
