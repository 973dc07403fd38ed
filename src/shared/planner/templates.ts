// Plans for common jobs, fitted to a project.
import type { JsonObject } from '../json.ts';
import { freeId } from '../plan/edit/edits.ts';
import { GENERATED_CONTEXT_LIMIT, spellCount, tidyYaml } from './tidy-yaml.ts';

export interface ProjectFacts {
  setup?: string;
  test?: string;
  /** Folders, relative to the opened one: those with a manifest of their own, or else the main ones. */
  packages: string[];
}

export interface PlanTemplate {
  title: string;
  summary: string;
  /** The one thing that the person must say. It becomes an arg, so `--arg` can change it. */
  arg: { name: string; label: string; example: string };
  isReadOnly?: true;
  tasks(facts: ProjectFacts): JsonObject[];
}

const TOKENS_PER_AGENT: Record<string, number> = { reviewer: 1_500_000, coder: 3_000_000 };

function task(id: string, role: string, agent: string, after: string[], ...paragraphs: string[]): JsonObject {
  return { id, role, agent, ...(after.length > 0 && { depends_on: after }), prompt: paragraphs.join('\n\n') };
}

function check({ test }: ProjectFacts, after: string[]): JsonObject[] {
  return test ? [{ id: 'check', depends_on: after, run: test }] : [];
}

function runTests({ test }: ProjectFacts): string {
  return test ? `Run \`${test}\` before you finish.` : 'Run the tests that cover your change before you finish.';
}

const feature: PlanTemplate = {
  title: 'Feature with tests and docs',
  summary: 'One agent designs it. Code, tests and docs are written side by side, then brought together.',
  arg: { name: 'feature', label: 'The feature', example: 'Limit each client to 100 requests a minute' },
  tasks: (facts) => [
    task(
      'design',
      'Design',
      'reviewer',
      [],
      'Design this feature: {{args.feature}}',
      'Read the code that it touches. Three agents will write the code, the tests and the documentation from your answer at the same time, without seeing each other’s work. So give the exact names, signatures, errors and edge cases, and the files that each should change.',
    ),
    task(
      'code',
      'Implement',
      'coder',
      ['design'],
      'Implement this feature as the design below describes it: {{args.feature}}',
      'Keep the design’s names and signatures, and follow the style of the code around it. Leave the tests and the documentation to the agents who are writing them. Report any point where you had to depart from the design.',
    ),
    task(
      'tests',
      'Write the tests',
      'coder',
      ['design'],
      'Write tests for this feature as the design below describes it: {{args.feature}}',
      'Cover its edge cases and bad input, in the style of the existing tests. Another agent is writing the code, so your tests will fail for now. Change only test files.',
    ),
    task(
      'docs',
      'Document',
      'coder',
      ['design'],
      'Document this feature as the design below describes it: {{args.feature}}',
      'Put it where a user would look, with an example. Change only documentation.',
    ),
    task(
      'integrate',
      'Bring it together',
      'coder',
      ['code', 'tests', 'docs'],
      'The code, tests and documentation of this feature were written separately: {{args.feature}}',
      `Make them agree. Where a test fails, decide whether the test or the code is wrong, and never weaken a correct test. ${runTests(facts)}`,
    ),
    ...check(facts, ['integrate']),
  ],
};

const PARTS = ['a', 'b', 'c'];

const fanOut: PlanTemplate = {
  title: 'Fan out and review',
  summary: 'A job is split into three parts on separate files. A reviewer reads the whole, and its findings are fixed.',
  arg: { name: 'job', label: 'The job', example: 'Add tests for the code that has none' },
  tasks: (facts) => [
    task(
      'split',
      'Divide the work',
      'reviewer',
      [],
      'Divide this job into parts A, B and C, for three agents who will work at the same time: {{args.job}}',
      'No file may belong to two parts. For each part, list its files and say what to do in them. State the conventions that all three must share. If the job is too small for three, say which parts are empty.',
    ),
    ...PARTS.map((part) =>
      task(
        `part-${part}`,
        `Part ${part.toUpperCase()}`,
        'coder',
        ['split'],
        `Do part ${part.toUpperCase()} of this job, as it is divided below: {{args.job}}`,
        `Change only the files of your part: other agents are doing the rest. ${runTests(facts)} Report each file that you changed, and how.`,
      ),
    ),
    task(
      'review',
      'Review',
      'reviewer',
      PARTS.map((part) => `part-${part}`),
      'Three agents have done this job between them, and your folder holds the result: {{args.job}}',
      'Read the files that they report below. Look for bugs, gaps and parts that disagree. List each finding with its file, its line and the fix, or say that there are none.',
    ),
    task(
      'fix',
      'Fix the findings',
      'coder',
      ['review'],
      'A reviewer has read the work on this job: {{args.job}}',
      `Fix each finding below that you can confirm, and say why you left any other. If there are none, change nothing. ${runTests(facts)}`,
    ),
    ...check(facts, ['fix']),
  ],
};

const ANGLES = [
  [
    'security',
    'Security',
    'untrusted input that reaches a shell, a query, a path or a page, missing access checks, and exposed secrets',
  ],
  ['correctness', 'Correctness', 'wrong results, unhandled errors, races, leaks and lost data'],
  ['tests', 'Tests', 'important behaviour that no test covers, and tests that would pass if the code were wrong'],
] as const;

const audit: PlanTemplate = {
  title: 'Read-only audit',
  summary: 'Three reviewers read for security, correctness and tests. A fourth confirms and ranks. Nothing is changed.',
  arg: { name: 'scope', label: 'What to audit', example: 'the whole repository' },
  isReadOnly: true,
  tasks: () => [
    ...ANGLES.map(([id, role, faults]) => ({
      ...task(
        id,
        role,
        'reviewer',
        [],
        'Audit {{args.scope}}.',
        `Look for ${faults}. For each finding, give the file and line, how it can happen and the fix. Leave out matters of taste. End with what you did not read.`,
      ),
      required: false,
    })),
    task(
      'report',
      'Report',
      'reviewer',
      ANGLES.map(([id]) => id),
      'Below are the findings of an audit of {{args.scope}}.',
      'Check each against the code, drop those that do not hold and merge duplicates. Answer with one report in Markdown, the most serious first, and say what the audit did not cover.',
    ),
  ],
};

const migration: PlanTemplate = {
  title: 'Migration by package',
  summary: 'One agent writes the recipe, and one for each package follows it. The shared files come last.',
  arg: { name: 'migration', label: 'The migration', example: 'Replace each deprecated API with its successor' },
  tasks(facts) {
    const taken = new Set(['args', 'item', 'recipe', 'finish', 'check']);
    const packages = (facts.packages.length > 0 ? facts.packages : ['.']).map((folder) => {
      const id = freeId(taken, folder === '.' ? 'migrate' : (folder.split('/').at(-1) ?? folder));
      taken.add(id);
      return { id, folder };
    });
    return [
      task(
        'recipe',
        'Write the recipe',
        'reviewer',
        [],
        'Write a recipe for this migration: {{args.migration}}',
        'One agent for each package will follow it at the same time, so it must leave them no choices that could disagree. Show each pattern before and after, name the traps, and list what must change in the files that the packages share.',
      ),
      ...packages.map(({ id, folder }) =>
        task(
          id,
          folder === '.' ? 'Migrate' : `Migrate ${folder}`,
          'coder',
          ['recipe'],
          `Follow the recipe below in \`${folder}/\`: {{args.migration}}`,
          'Change nothing outside that folder, and run its tests if they can run alone. Report what you could not migrate, and what must change elsewhere.',
        ),
      ),
      task(
        'finish',
        'Finish',
        'coder',
        ['recipe', ...packages.map(({ id }) => id)],
        'The packages have each been through this migration: {{args.migration}}',
        `Do what is left: the shared files, the folders that no task covered, and whatever the reports below ask for. ${runTests(facts)}`,
      ),
      ...check(facts, ['finish']),
    ];
  },
};

export const PLAN_TEMPLATES = [feature, fanOut, audit, migration] as const;

/** The plan as YAML. */
export function fillTemplate(template: PlanTemplate, facts: ProjectFacts, name: string, subject: string): string {
  const tasks = template.tasks(facts);
  const tokens = tasks.reduce((sum, { agent }) => sum + (TOKENS_PER_AGENT[String(agent)] ?? 0), 0);
  const plan = {
    version: 1,
    name,
    args: { [template.arg.name]: subject },
    budget: { max_tokens: spellCount(tokens) },
    ...(facts.setup && !template.isReadOnly && { setup: facts.setup }),
    context_limit: GENERATED_CONTEXT_LIMIT,
    tasks,
  };
  return tidyYaml(plan, template.summary);
}
