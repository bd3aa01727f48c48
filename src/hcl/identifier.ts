/** Building this pattern takes half a millisecond, which only a name beyond ASCII has to pay. */
function unicodeIdentifierEnd(text: string, start: number): number {
  const identifier = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
  identifier.lastIndex = start;
  return identifier.test(text) ? identifier.lastIndex : start;
}

function isAsciiStart(code: number): boolean {
  return (code >= 0x61 && code <= 0x7a) || (code >= 0x41 && code <= 0x5a) || code === 0x5f;
}

export function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** Where the identifier that begins at `start` ends; `start` itself if none begins there. */
export function identifierEnd(text: string, start: number): number {
  let at = start;
  let code = text.charCodeAt(at);
  if (isAsciiStart(code)) {
    do code = text.charCodeAt(++at); while (isAsciiStart(code) || isDigit(code) || code === 0x2d);
  }
  return code > 0x7f ? unicodeIdentifierEnd(text, start) : at;
}

export function isIdentifier(text: string): boolean {
  return text !== "" && identifierEnd(text, 0) === text.length;
}
