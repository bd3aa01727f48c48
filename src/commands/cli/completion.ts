import { quote } from "../../addresses/mod.ts";
import { fail } from "../../diagnostics/mod.ts";
import { COMMANDS } from "./catalogue.ts";
import { type Command, defineCommand, flagsOf } from "./command.ts";

/**
 * Maps the words of a command that were typed so far to the words that may come next. No word needs quoting
 * in any shell.
 */
type Choices = ReadonlyMap<string, readonly string[]>;

async function choices(): Promise<Choices> {
  const next = new Map([["", ["-chdir=", "-help", "-version"]]]);
  const offer = (after: string, ...words: string[]): void =>
    void next.set(after, [...new Set([...next.get(after) ?? [], ...words])]);
  for (const [name, { load }] of COMMANDS) {
    const [first = name, second] = name.split(" ");
    offer("", first);
    if (second !== undefined) offer(first, second);
    const flags = Object.entries(flagsOf((await load()).command));
    const spelt = flags.map(([flag, { isSwitch, placeholder }]) =>
      isSwitch ? `-${flag}${placeholder ? `=${placeholder}` : ""}` : `-${flag}=`
    );
    offer(name, ...spelt, "-help");
  }
  offer("completion", ...SCRIPTS.keys());
  return next;
}

/** A function for bash and zsh: sets `next` from the words that it is given, which precede the cursor. */
function lookup(next: Choices): string {
  const cases = [...next].map(([after, words]) => `    "${after}") next="${words.join(" ")}" ;;\n`);
  return `_holdfast_choose() {
  case $1 in
${cases.join("")}    *) return 1 ;;
  esac
}

_holdfast_next() {
  local word name=""
  _holdfast_choose ""
  for word in "$@"; do
    _holdfast_choose "\${name:+$name }$word" && name="\${name:+$name }$word"
  done
}
`;
}

function bash(next: Choices): string {
  return `${lookup(next)}
_holdfast() {
  local next words
  # COMP_WORDS is split at each "=" as well.
  read -ra words <<<"\${COMP_LINE:0:COMP_POINT}."
  local last=$((\${#words[@]} - 1))
  [[ \${words[last]} == *=* ]] && return
  _holdfast_next "\${words[@]:1:last-1}"
  COMPREPLY=($(compgen -W "$next" -- "\${words[last]%.}"))
  [[ \${#COMPREPLY[@]} == 1 && \${COMPREPLY[0]} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}

complete -o default -F _holdfast holdfast
`;
}

function zsh(next: Choices): string {
  return `#compdef holdfast

${lookup(next)}
_holdfast() {
  local next found=1
  compset -P '-*=' && { _files; return }
  _holdfast_next "\${(@)words[2,CURRENT-1]}"
  compadd -S '' -- \${(M)\${=next}:#*=} && found=0
  compadd -- \${\${=next}:#*=} && found=0
  (( found == 0 )) || _files
}

if [[ $funcstack[1] == _holdfast ]]; then _holdfast "$@"; else compdef _holdfast holdfast; fi
`;
}

function fish(next: Choices): string {
  const cases = [...next].map(([after, words]) =>
    `        case '${after}'\n            printf '%s\\n' ${words.join(" ")}\n`
  );
  return `function __holdfast_choose
    switch "$argv"
${cases.join("")}        case '*'
            return 1
    end
end

function __holdfast_next
    set -l name
    for word in (commandline -opc)[2..]
        __holdfast_choose $name $word >/dev/null; and set -a name $word
    end
    __holdfast_choose $name
end

complete -c holdfast -a '(__holdfast_next)'
`;
}

const SCRIPTS: ReadonlyMap<string, (next: Choices) => string> = new Map(Object.entries({ bash, fish, zsh }));

export const command: Command = defineCommand({
  description: "Prints a script that completes commands and flags in bash, fish or zsh. " +
    'To use it, put "source <(holdfast completion bash)" in ~/.bashrc, or the like for your shell.',
  required: ["SHELL"],
  flags: {},
  async run({ operands: [shell = ""] }, { terminal }): Promise<number> {
    const script = SCRIPTS.get(shell) ??
      fail(`Unsupported shell ${quote(shell)}`, `Choose from: ${[...SCRIPTS.keys()].join(", ")}.`);
    terminal.out(script(await choices()));
    return 0;
  },
});
