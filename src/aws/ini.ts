/**
 * Parses an AWS config or credentials file as the AWS provider and Terraform's s3 backend do. The JavaScript SDK's
 * parser is not used, since it reads some files differently and so would find other credentials.
 */

/** A section's settings, by their names in lower case. One that is nested under `parent =` is named `parent.name`. */
export type Section = Readonly<Record<string, string | undefined>>;

const HEADING = /^\[(.*)\]\s*(?:[#;].*)?$/;
const SETTING = /^([^=:]+)[=:](.*)$/;
/** Inside a value, a comment starts only after white space. */
const COMMENT = /^[#;].*|[ \t][#;].*/;

/** The sections by their headings, such as `profile ci`. A heading that comes twice continues its section. */
export function parseIni(text: string): Map<string, Section> {
  const sections = new Map<string, Record<string, string>>();
  let section: Record<string, string> = {};
  let parent: string | undefined;
  for (const line of text.split("\n")) {
    const heading = HEADING.exec(line.trim().replace(COMMENT, ""))?.[1]?.trim().replace(/\s+/, " ");
    if (heading !== undefined) {
      [section, parent] = [sections.get(heading) ?? {}, undefined];
      sections.set(heading, section);
      continue;
    }
    const [, rawName, rawValue = ""] = SETTING.exec(line.trim().replace(COMMENT, "")) ?? [];
    if (rawName === undefined) continue;
    const [name, value] = [rawName.trim().toLowerCase(), rawValue.trim().replace(/^(["'])(.*)\1$/, "$2")];
    if (parent !== undefined && /^\s/.test(line)) section[`${parent}.${name}`] = value;
    else [section[name], parent] = [value, value === "" ? name : undefined];
  }
  return sections;
}
