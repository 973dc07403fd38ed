import { type Command, Option } from 'commander';
import { HOSTS } from '../../shared/compaction.ts';
import { SCOPES } from '../../shared/scope.ts';

export function addHookCommands(program: Command, setStatus: (status: number) => void): void {
  const hook = program
    .command('hook')
    .description('keep a coordinating agent on track when its chat is compacted')
    .usage('install --for claude|codex|opencode | compact')
    .action(() => hook.help());
  hook
    .command('install')
    .description("set up the compaction hook and the MCP server in a host's settings")
    .addOption(new Option('--for <HOST>', 'the host').choices(HOSTS).makeOptionMandatory())
    .addOption(new Option('--scope <SCOPE>', 'whose settings (default: user, or project with --repo)').choices(SCOPES))
    .option('--remove', 'take both out again')
    .option('--repo <DIR>', 'the repository (default: here)')
    .option('--json', 'print JSON')
    .allowExcessArguments(false)
    .action(async (options) => setStatus(await (await import('./commands/hook-install.ts')).hookInstall(options)));
  // Nothing here can be a usage error, because the hook always exits 0.
  hook
    .command('compact')
    .description("read a host's hook payload on stdin and print the context to put back")
    .option('--since [DURATION]', 'scan only messages this recent, such as 30m or 2h')
    .option('--explain', 'print the findings as JSON instead')
    .option('--json', 'the same as --explain')
    .option('--repo [DIR]', "the repository (default: the payload's cwd, or here)")
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (options, command) =>
      setStatus(await (await import('./commands/hook-compact.ts')).hookCompact(options, command)),
    );
}
