// Plans for common jobs, fitted to a project.
import type { JsonObject } from '../json.ts';
import { TASK_KEYS } from '../plan/keys.ts';
import { closedObject } from './closed-object.ts';
import { GENERATED_CONTEXT_LIMIT, GENERATED_RETRIES, spellCount, tidyYaml } from './tidy-yaml.ts';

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

const TOKENS = { reading: 1_500_000, writing: 3_000_000 };
/** What the budget allows for a list that only the run can know. */
const USUAL_ITEMS = 6;

function task(keys: JsonObject, ...paragraphs: string[]): JsonObject {
  return { ...keys, prompt: paragraphs.join('\n\n') };
}

function verified({ test }: ProjectFacts): JsonObject {
  return test ? { verify: test, retries: GENERATED_RETRIES } : {};
}

function listOf(properties: JsonObject): JsonObject {
  return { type: 'array', items: closedObject(properties) };
}

const TEXT = { type: 'string' };
const FINDING = { file: TEXT, problem: TEXT, fix: TEXT };
const FINDINGS = closedObject({ findings: listOf(FINDING) });
const AUDIT = closedObject({ findings: listOf(FINDING), not_read: TEXT });
const PARTS = closedObject({ conventions: TEXT, parts: listOf({ title: TEXT, instructions: TEXT }) });

function runTests({ test }: ProjectFacts): string {
  return test ? `Run \`${test}\` before you finish.` : 'Run the tests that cover your change before you finish.';
}

const feature: PlanTemplate = {
  title: 'Feature with tests and docs',
  summary: 'You approve a design. Code, tests and docs are written side by side, then verified and reviewed.',
  arg: { name: 'feature', label: 'The feature', example: 'Limit each client to 100 requests a minute' },
  tasks: (facts) => [
    task(
      { id: 'design', role: 'Design', agent: 'reviewer' },
      'Design this feature: {{args.feature}}',
      'Read the code that it touches. Three agents will write the code, the tests and the documentation from your answer at the same time, without seeing each other’s work. So give the exact names, signatures, errors and edge cases, and the files that each should change.',
    ),
    { id: 'go-ahead', depends_on: ['design'], approval: 'Build this design?\n\n{{design.text}}' },
    task(
      { id: 'code', role: 'Implement', agent: 'coder', depends_on: ['design', 'go-ahead'] },
      'Implement this feature as the design below describes it: {{args.feature}}',
      'Keep the design’s names and signatures, and follow the style of the code around it. Leave the tests and the documentation to the agents who are writing them. Report any point where you had to depart from the design.',
    ),
    task(
      { id: 'tests', role: 'Write the tests', agent: 'coder', depends_on: ['design', 'go-ahead'] },
      'Write tests for this feature as the design below describes it: {{args.feature}}',
      'Cover its edge cases and bad input, in the style of the existing tests. Another agent is writing the code, so your tests will fail for now. Change only test files.',
    ),
    task(
      { id: 'docs', role: 'Document', agent: 'coder', depends_on: ['design', 'go-ahead'] },
      'Document this feature as the design below describes it: {{args.feature}}',
      'Put it where a user would look, with an example. Change only documentation.',
    ),
    task(
      {
        id: 'integrate',
        role: 'Bring it together',
        agent: 'coder',
        depends_on: ['code', 'tests', 'docs'],
        ...verified(facts),
        review: true,
      },
      'The code, tests and documentation of this feature were written separately: {{args.feature}}',
      `Make them agree. Where a test fails, decide whether the test or the code is wrong, and never weaken a correct test. ${runTests(facts)}`,
    ),
  ],
};

const fanOut: PlanTemplate = {
  title: 'Fan out and review',
  summary: 'A job is split into parts on separate files. A reviewer reads the whole, and any findings are fixed.',
  arg: { name: 'job', label: 'The job', example: 'Add tests for the code that has none' },
  tasks: (facts) => [
    task(
      { id: 'split', role: 'Divide the work', agent: 'reviewer', schema: PARTS },
      'Divide this job into at most six parts, for agents who will work at the same time: {{args.job}}',
      'No file may belong to two parts, and a small job is one part. Give each part a short title, and instructions that list its files and say what to do in them. State the conventions that all must share.',
    ),
    task(
      { id: 'part', role: 'One part', agent: 'coder', depends_on: ['split'], for_each: '{{split.value.parts}}' },
      'Do the part “{{item.title}}” of this job: {{args.job}}',
      '{{item.instructions}}',
      `Change only the files of your part: other agents are doing the rest, as divided below. ${runTests(facts)} Report each file that you changed, and how.`,
    ),
    task(
      { id: 'review', role: 'Review', agent: 'reviewer', depends_on: ['part'], schema: FINDINGS },
      'Several agents have done this job between them, and your folder holds the result: {{args.job}}',
      'Read the files that they report below. Look for bugs, gaps and parts that disagree. List each finding with its file and the fix. The list may be empty.',
    ),
    task(
      {
        id: 'fix',
        role: 'Fix the findings',
        agent: 'coder',
        depends_on: ['review'],
        when: '{{review.value.findings}}',
        ...verified(facts),
      },
      'A reviewer has read the work on this job: {{args.job}}',
      'Fix each finding below that you can confirm, and say why you left any other.',
    ),
    ...(facts.test ? [{ id: 'check', depends_on: ['fix'], run: facts.test }] : []),
  ],
};

const ANGLES = [
  {
    angle: 'security',
    faults:
      'untrusted input that reaches a shell, a query, a path or a page, missing access checks, and exposed secrets',
  },
  { angle: 'correctness', faults: 'wrong results, unhandled errors, races, leaks and lost data' },
  {
    angle: 'tests',
    faults: 'important behaviour that no test covers, and tests that would pass if the code were wrong',
  },
];

const audit: PlanTemplate = {
  title: 'Read-only audit',
  summary: 'Three reviewers read for security, correctness and tests. A fourth confirms and ranks. Nothing is changed.',
  arg: { name: 'scope', label: 'What to audit', example: 'the whole repository' },
  isReadOnly: true,
  tasks: () => [
    task(
      { id: 'read', role: 'Audit', agent: 'reviewer', for_each: ANGLES, schema: AUDIT, required: false },
      'Audit {{args.scope}} for {{item.angle}}.',
      'Look for {{item.faults}}. For each finding, give the file, how it can happen and the fix. Leave out matters of taste. Say what you did not read.',
    ),
    task(
      { id: 'report', role: 'Report', agent: 'reviewer', depends_on: ['read'] },
      'Below are the findings of an audit of {{args.scope}}.',
      'Check each against the code, drop those that do not hold and merge duplicates. Answer with one report in Markdown, the most serious first, and say what the audit did not cover.',
    ),
  ],
};

const migration: PlanTemplate = {
  title: 'Migration by package',
  summary: 'One agent writes the recipe, and one for each package follows it. The shared files come last.',
  arg: { name: 'migration', label: 'The migration', example: 'Replace each deprecated API with its successor' },
  tasks: (facts) => [
    task(
      { id: 'recipe', role: 'Write the recipe', agent: 'reviewer' },
      'Write a recipe for this migration: {{args.migration}}',
      'One agent for each package will follow it at the same time, so it must leave them no choices that could disagree. Show each pattern before and after, name the traps, and list what must change in the files that the packages share.',
    ),
    task(
      {
        id: 'migrate',
        role: 'Migrate a package',
        agent: 'coder',
        depends_on: ['recipe'],
        for_each: facts.packages.length > 0 ? facts.packages : ['.'],
      },
      'Follow the recipe below in `{{item}}/`: {{args.migration}}',
      'Change nothing outside that folder, and run its tests if they can run alone. Report what you could not migrate, and what must change elsewhere.',
    ),
    task(
      { id: 'finish', role: 'Finish', agent: 'coder', depends_on: ['recipe', 'migrate'], ...verified(facts) },
      'The packages have each been through this migration: {{args.migration}}',
      'Do what is left: the shared files, the folders that no task covered, and whatever the reports below ask for.',
    ),
  ],
};

const hardBug: PlanTemplate = {
  title: 'Hard bug, best of three',
  summary: 'One agent writes a failing test. Three try a fix, and a judge picks among those that pass.',
  arg: { name: 'bug', label: 'The bug', example: 'Two saves at the same moment lose one of them' },
  tasks: (facts) => [
    task(
      { id: 'reproduce', role: 'Write a failing test', agent: 'coder' },
      'Write a test that fails because of this bug, in the style of the existing tests: {{args.bug}}',
      'Run it, and make sure that it fails for that reason. Do not fix the bug. Report how to run the test, and what you learned of the cause.',
    ),
    task(
      {
        id: 'fix',
        role: 'Fix it',
        agent: 'coder',
        depends_on: ['reproduce'],
        best_of: 3,
        judge: 'reviewer',
        ...verified(facts),
      },
      'Fix this bug at its cause: {{args.bug}}',
      'The test described below fails because of it. Make it pass without changing it.',
    ),
  ],
};

export const PLAN_TEMPLATES = [feature, fanOut, audit, migration, hardBug] as const;

/** The order in which the editor writes them. */
function inKeyOrder(keys: JsonObject): JsonObject {
  const order = Object.keys(TASK_KEYS);
  return Object.fromEntries(Object.entries(keys).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b)));
}

function tokensFor({ agent, for_each, best_of = 1, review, judge }: JsonObject): number {
  if (!agent) return 0;
  const items = Array.isArray(for_each) ? for_each.length : for_each ? USUAL_ITEMS : 1;
  const one = (agent === 'reviewer' ? TOKENS.reading : TOKENS.writing) + (review ? TOKENS.reading : 0);
  return items * (Number(best_of) * one + (judge ? TOKENS.reading : 0));
}

/** The plan as YAML. */
export function fillPlanTemplate(template: PlanTemplate, facts: ProjectFacts, name: string, subject: string): string {
  const tasks = template.tasks(facts);
  const tokens = tasks.reduce((sum, each) => sum + tokensFor(each), 0);
  const plan = {
    version: 1,
    name,
    args: { [template.arg.name]: subject },
    budget: { max_tokens: spellCount(tokens) },
    ...(facts.setup && !template.isReadOnly && { setup: facts.setup }),
    context_limit: GENERATED_CONTEXT_LIMIT,
    tasks: tasks.map(inKeyOrder),
  };
  return tidyYaml(plan, template.summary);
}
