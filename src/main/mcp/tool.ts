import type { McpServer, ToolAnnotations } from '@modelcontextprotocol/server';
import type { z } from 'zod';
import { describeProblem, type Problem, toProblem } from '../../shared/problem.ts';
import type { Project } from '../../shared/project.ts';
import { abbreviate } from '../../shared/text.ts';
import { followMove } from '../project/repository/moved-project.ts';
import { locateProject } from '../project/repository/project.ts';
import { type Engine, openEngine } from '../storage/engine.ts';

export interface ServerOptions {
  /** In the repository that the server works on. */
  dir: string;
  allowCommands: boolean;
}

/** What a tool gets besides its arguments. */
export interface ToolContext {
  engine: Engine;
  project: Pick<Project, 'top' | 'folder'>;
  allowCommands: boolean;
  /** Aborts when the client cancels the call or goes away. */
  signal: AbortSignal;
}

interface Definition<Input extends z.ZodObject, Output extends z.ZodObject> {
  name: `fanfold_${string}`;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  input: Input;
  output: Output;
  run(args: z.output<Input>, call: ToolContext): Promise<z.input<Output>>;
}

export type Tool = (server: McpServer, options: ServerOptions) => void;

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
/** Agents call their models, and spend money. */
export const SPENDS: ToolAnnotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: true };

const LONGEST_ERROR = 6000;

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Definition<Input, Output>,
): Tool {
  const { name, input, output, run, ...about } = definition;
  const schemas: { inputSchema: z.ZodObject; outputSchema: z.ZodObject } = { inputSchema: input, outputSchema: output };
  return (server, { dir, allowCommands }) =>
    server.registerTool(name, { ...about, ...schemas }, async (args, { mcpReq: { signal } }) => {
      try {
        // For each call: a host also starts its servers where there is no repository, and keeps them for days.
        const project = await locateProject(dir);
        using engine = await openEngine();
        await followMove(engine, project.top);
        const text = JSON.stringify(await run(args as z.output<Input>, { engine, project, allowCommands, signal }));
        return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text) };
      } catch (error) {
        const problem = toProblem(error);
        const { code, message } = problem;
        const text = `${code}: ${describeProblem({ code, message: abbreviate(message, LONGEST_ERROR), next: adviceFor(problem) })}`;
        return { isError: true, content: [{ type: 'text', text }] };
      }
    });
}

/** In terms of these tools, where one of them does it. */
export function adviceFor({ remedy, next }: Problem): string | undefined {
  if (remedy?.kind === 'wait_or_stop') return 'Follow it with fanfold_wait.';
  if (remedy?.kind === 'list_runs') return 'fanfold_list_runs lists the runs of this repository.';
  return remedy?.kind === 'raise_budget'
    ? `If the person agrees, call fanfold_resume_run with a higher max_${remedy.limit}.`
    : next;
}

/** The first few of a list, each cut short, and a last line that counts the rest. */
export function bounded(lines: readonly string[], most: number, longest = 400): string[] {
  const shown = lines.slice(0, most).map((line) => abbreviate(line, longest));
  return lines.length > most ? [...shown, `… and ${lines.length - most} more`] : shown;
}
