import { ConversionError } from "./conversion_error.ts";
import { isJsonObject, type Json, type JsonObject, setMember } from "./json_text.ts";
import { compareUtf8 } from "./text.ts";
import { BOOL, DYNAMIC, isCollectionType, NUMBER, objectType, STRING, tupleType, type Type } from "./type.ts";

/** Writes a type in the notation of states and of the plugin protocol, such as `["list", "string"]`. */
export function typeToJson(type: Type): Json {
  if (isCollectionType(type)) return [type.kind, typeToJson(type.element)];
  if (type.kind === "tuple") return ["tuple", type.elements.map(typeToJson)];
  if (type.kind !== "object") return type.kind;
  const attributes: JsonObject = {};
  for (const [name, attribute] of type.attributes) setMember(attributes, name, typeToJson(attribute));
  return type.optional?.size
    ? ["object", attributes, [...type.optional].sort(compareUtf8)]
    : ["object", attributes];
}

/** Throws a `ConversionError` for anything that is not a type. */
export function typeFromJson(json: Json): Type {
  if (json === "string") return STRING;
  if (json === "number") return NUMBER;
  if (json === "bool") return BOOL;
  if (json === "dynamic") return DYNAMIC;
  if (Array.isArray(json)) {
    const [kind, inner = null, optional = []] = json;
    if (json.length === 2) {
      if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeFromJson(inner) };
      if (kind === "tuple" && Array.isArray(inner)) return tupleType(inner.map(typeFromJson));
    }
    if (
      kind === "object" && json.length <= 3 && isJsonObject(inner) && Array.isArray(optional) &&
      optional.every((name): name is string => typeof name === "string" && Object.hasOwn(inner, name))
    ) {
      // This is a plain loop, because a callback would overflow the stack on the deepest stored types.
      const attributes: [string, Type][] = [];
      for (const name in inner) attributes.push([name, typeFromJson(inner[name]!)]);
      return objectType(attributes, optional);
    }
  }
  throw new ConversionError('a type is required, such as "string" or ["list", "number"]');
}
