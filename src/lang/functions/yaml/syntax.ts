/**
 * Parses YAML. The library keeps to version 1.2, and Terraform and OpenTofu also take some texts that it forbids.
 */
import { CST, type Document, Lexer, parseAllDocuments } from "yaml";
import { FunctionError } from "../../function.ts";

const FORBIDDEN = /[^\t\n\x20-\x7e\x85\xa0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

/** The lexer's tokens that stand for no text. */
const MARKERS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

export function refuseYaml(source: string, offset: number, problem: string): never {
  const line = source.slice(0, offset).split("\n").length;
  throw new FunctionError(`Cannot read line ${line} of the YAML: ${problem}.`, 0);
}

function* tokens(source: string): Generator<{ text: string; type: CST.TokenType | null }> {
  let isScalar = false;
  for (const text of new Lexer().lex(source)) {
    if (!MARKERS.includes(text)) yield { text, type: isScalar ? "scalar" : CST.tokenType(text) };
    isScalar = text === CST.SCALAR;
  }
}

/** The quoted scalar or flow collection that `source` starts with, read without regard to indentation. */
function leadingFlowNode(source: string): string {
  let length = 0;
  let depth = 0;
  for (const { text, type } of tokens(source)) {
    length += text.length;
    if (type === "flow-map-start" || type === "flow-seq-start") depth++;
    if (type === "flow-map-end" || type === "flow-seq-end") depth--;
    if (depth === 0) break;
  }
  return source.slice(0, length);
}

/**
 * Indents the further lines of quoted scalars and flow collections, which Terraform and OpenTofu take at any
 * column.
 */
function indentFlowNodes(source: string): string {
  let result = "";
  for (let at = 0; at < source.length;) {
    let nodeEnd = 0;
    for (const { text, type } of tokens(source.slice(at))) {
      const node = at >= nodeEnd && /^flow-...-start|quoted/.test(type ?? "")
        ? leadingFlowNode(source.slice(at))
        : "";
      if (node.includes("\n")) {
        result += node.replaceAll("\n", "\n" + " ".repeat(at - source.lastIndexOf("\n", at)));
        at += node.length;
        break;
      }
      nodeEnd = Math.max(nodeEnd, at + node.length);
      result += text;
      at += text.length;
    }
  }
  return result;
}

/** The same document in YAML 1.2, with each part on the line where it was. */
function conform(source: string): string {
  const parts: string[] = [];
  for (const { text, type } of tokens(indentFlowNodes(source))) {
    if (type === "comment" && /\S/.test(parts.at(-1)?.slice(-1) ?? "")) parts.push(" ");
    // Plain "-" may be an element of a flow collection.
    if (parts.at(-1) === "-" && /^(comma|flow-...-end)$/.test(type ?? "")) parts.splice(-1, 1, '"-"');
    const isDoubleQuoted = type === "double-quoted-scalar";
    parts.push(isDoubleQuoted ? text.replace(/\\./gs, (escape) => escape === "\\'" ? "'" : escape) : text);
  }
  return parts.join("");
}

function parse(source: string): Document.Parsed[] {
  return parseAllDocuments(source, {
    schema: "failsafe",
    uniqueKeys: false,
    merge: false,
    prettyErrors: false,
    resolveKnownTags: false,
  });
}

/** The one document in `text` with all scalars as strings, and the source that its ranges refer to. */
export function parseYaml(text: string): { document: Document.Parsed; source: string } {
  let source = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const forbidden = source.search(FORBIDDEN);
  if (forbidden !== -1) refuseYaml(source, forbidden, "it has a control character");
  let documents = parse(source);
  if (documents.some(({ errors }) => errors.length > 0)) {
    source = conform(source);
    documents = parse(source);
  }
  const [document, second] = documents;
  if (!document) throw new FunctionError("The YAML has no document. Write {} or null for an empty one.", 0);
  const [problem] = document.errors;
  if (problem) refuseYaml(source, problem.pos[0], problem.message);
  if (second) {
    refuseYaml(source, second.range[0], 'only one document can be decoded; split the text at "---"');
  }
  return { document, source };
}
