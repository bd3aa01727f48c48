import { type InstanceAddress, parseInstance, parseTarget, quote, type Target } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";

function refuseAddress(text: string, expected: string): never {
  return fail(
    "Invalid address",
    `${quote(text)} is not the address of ${expected}. A key in quotes must be protected from the shell, ` +
      `as in 'module.app.terraform_data.web["a"]'.`,
  );
}

export function targetOperand(text: string): Target {
  return parseTarget(text) ?? refuseAddress(text, "a module, a resource or an instance");
}

export function instanceOperand(text: string): InstanceAddress {
  return parseInstance(text) ?? refuseAddress(text, "a resource instance");
}

export function managedOperand(text: string): InstanceAddress {
  const address = parseInstance(text);
  return address?.mode === "managed" ? address : refuseAddress(text, "a managed resource instance");
}
