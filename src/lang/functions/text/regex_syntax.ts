/** Rewrites the few parts of RE2's syntax that Terraform and OpenTofu accept and the library does not. */

/**
 * An escape, a character class, or the opening of a named group, whose name is captured. An unclosed one still
 * matches, because a mismatch would start the search again.
 */
const PIECE =
  /\\Q.*?(?:\\E|$)|\\[pP]\{[^}]*\}?|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]?|\(\?P?<(\w+)>/gs;

/** Unicode's long names of general categories, each before its short one. */
const CATEGORIES = " letter L casedletter LC lc LC uppercaseletter Lu lowercaseletter Ll titlecaseletter Lt" +
  " modifierletter Lm otherletter Lo mark M combiningmark M nonspacingmark Mn spacingmark Mc enclosingmark Me" +
  " number N decimalnumber Nd digit Nd letternumber Nl othernumber No punctuation P punct P" +
  " connectorpunctuation Pc dashpunctuation Pd openpunctuation Ps closepunctuation Pe initialpunctuation Pi" +
  " finalpunctuation Pf otherpunctuation Po symbol S mathsymbol Sm currencysymbol Sc modifiersymbol Sk" +
  " othersymbol So separator Z spaceseparator Zs lineseparator Zl paragraphseparator Zp other C control Cc" +
  " cntrl Cc format Cf surrogate Cs privateuse Co unassigned Cn ";

/** The name of a Unicode class may be written in any case, and a category's also in full. */
function classNameOf(written: string): string {
  const words = written.toLowerCase().split(/[ _-]/);
  const short = CATEGORIES.split(` ${words.join("")} `)[1]?.split(" ")[0];
  return short ?? words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("_");
}

/** Groups may share a name, so the library gets them as `g0`, `g1` and so on: indexes into `groupNames`. */
export function translatePattern(source: string): { translated: string; groupNames: string[] } {
  const groupNames: string[] = [];
  const translated = source.replace(PIECE, (piece, group?: string) => {
    if (group !== undefined) return `(?P<g${groupNames.push(group) - 1}>`;
    if (piece.startsWith("\\Q")) return piece;
    return piece.replace(
      /(\\[pP]\{\^?)([\w -]+)|\\./gs,
      (escape, opening?: string, name?: string) => opening && name ? opening + classNameOf(name) : escape,
    );
  });
  return { translated, groupNames };
}
