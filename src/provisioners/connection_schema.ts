import { type AttributeSchema, type BlockSchema, BOOL, NUMBER, STRING, type Type } from "../values/mod.ts";

function optional(type: Type, names: readonly string[]): [string, AttributeSchema][] {
  return names.map((name) => [name, { type, optional: true }]);
}

/** The arguments of a provisioner's `connection` block. `host` is required, but only in the outer of two blocks. */
export const CONNECTION_SCHEMA: BlockSchema = {
  attributes: new Map([
    ...optional(STRING, ["type", "host", "user", "password", "timeout", "script_path", "target_platform"]),
    ...optional(STRING, ["private_key", "certificate", "host_key", "agent_identity", "cacert"]),
    ...optional(STRING, ["bastion_host", "bastion_host_key", "bastion_user", "bastion_password"]),
    ...optional(STRING, ["bastion_private_key", "bastion_certificate"]),
    ...optional(STRING, ["proxy_scheme", "proxy_host", "proxy_user_name", "proxy_user_password"]),
    ...optional(NUMBER, ["port", "bastion_port", "proxy_port"]),
    ...optional(BOOL, ["agent", "https", "insecure", "use_ntlm"]),
  ]),
  blocks: new Map(),
};
