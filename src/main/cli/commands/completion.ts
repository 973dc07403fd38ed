// Each shell's script hands the words typed so far back to this command, so it never goes out of date.

import type { Command } from 'commander';
import { loadAgents } from '../../project/agents/config.ts';
import { findRunId, listRuns, readRun } from '../../reading/read-run.ts';
import { dataFolder } from '../../storage/data-folder.ts';
import { openEngine } from '../../storage/engine.ts';
import { EXIT } from '../output/exit-status.ts';
import type { CommonOptions } from '../output/options.ts';
import { print } from '../output/terminal.ts';
import { currentProject } from './find-run.ts';

const SCRIPTS = {
  bash: `_fanfold() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done \\
    < <(fanfold completion bash -- "\${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o default -F _fanfold fanfold`,
  zsh: `#compdef fanfold
_fanfold() {
  local -a found=(\${(f)"$(fanfold completion zsh -- "\${(@)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
if [[ $funcstack[1] == _fanfold ]]; then _fanfold "$@"; else compdef _fanfold fanfold; fi`,
  fish: `function __fanfold_words
  set -l current (commandline -ct)
  fanfold completion fish -- (commandline -opc) "$current" 2>/dev/null
end
complete -c fanfold -f -n '__fanfold_words | string length -q' -a '(__fanfold_words)'`,
};

export async function completion(program: Command, shell: keyof typeof SCRIPTS, words: string[]): Promise<number> {
  const current = words.at(-1) ?? '';
  if (words.length === 0) print(SCRIPTS[shell]);
  else
    print(
      ...(await candidates(program, words.slice(1, -1), current)).filter(
        (word) => word.startsWith(current) && !/\p{Cc}/u.test(word),
      ),
    );
  return EXIT.ok;
}

/** None leaves the shell to offer files. */
async function candidates(program: Command, before: string[], current: string): Promise<string[]> {
  let command = program;
  const [values, given] = [[] as string[], new Map<string, string>()];
  let open: Command['options'][number] | undefined;
  for (const word of before) {
    const inner = values.length === 0 && command.commands.find((each) => each.name() === word);
    const option = command.options.find(({ long, short }) => word === long || word === short);
    if (open) given.set(open.name(), word);
    else if (inner) command = inner;
    else if (!word.startsWith('-')) values.push(word);
    open = !open && option?.required ? option : undefined;
  }
  if (!open && current.startsWith('-')) return [...command.options.flatMap(({ long }) => long ?? []), '--help'];
  if (!open && command.commands.length > 0) return values.length > 0 ? [] : command.commands.map((each) => each.name());
  const last = command.registeredArguments.at(-1);
  const wanted = open ?? command.registeredArguments[values.length] ?? (last?.variadic ? last : undefined);
  return (
    wanted?.argChoices ??
    lookUp(open?.flags.includes('<RUN>') ? 'RUN' : wanted?.name(), values[0], { repo: given.get('repo') })
  );
}

async function lookUp(kind: string | undefined, run: string | undefined, options: CommonOptions): Promise<string[]> {
  if (kind === 'agent')
    return (await loadAgents(dataFolder(), await currentProject(options))).agents.map(({ name }) => name);
  const isTask = kind === 'TASK' || kind === 'task' || kind === 'after';
  if (kind !== 'RUN' && !(isTask && run)) return [];
  using engine = await openEngine();
  const project = await currentProject(options);
  if (isTask && run) return [...(await readRun(engine, await findRunId(engine, run, project))).tasks.keys()];
  return ['last', ...(await listRuns(engine, { project, limit: 20 })).map(({ id }) => id)];
}
