import { FanfoldError, type Problem, toProblem } from '../../../shared/problem.ts';
import type { Project } from '../../../shared/project.ts';
import type { Args, Channel, Opened, Replies } from '../../../shared/window/ipc.ts';
import { followMove } from '../../project/repository/moved-project.ts';
import { describeProject } from '../../project/repository/project.ts';
import { findRunId } from '../../reading/read-run.ts';
import { RunHistory } from '../../reading/run-history.ts';
import type { Engine } from '../../storage/engine.ts';
import { OwnRuns } from './own-runs.ts';
import type { Shell } from './protocol.ts';
import { readRecent, rememberRecent } from './recent.ts';

/** The handlers of the requests whose names begin with `Area`. A missing one fails to compile. */
export type Handlers<Area extends string = string> = {
  [C in Extract<Channel, `${Area}.${string}`>]: (args: Args<C>, desktop: Desktop) => Answer<Replies[C]>;
};
type Answer<Reply> = [Reply] extends [undefined] ? Promise<void> : Promise<Reply>;

/** What the window has open. It outlives a reload of the page. */
export class Desktop {
  readonly engine: Engine;
  readonly shell: Shell;
  readonly ownRuns: OwnRuns;
  readonly history: RunHistory;
  /** The folder that was opened in each repository that this window has shown, by its top folder. */
  readonly shownProjects = new Map<string, string>();
  /** The agents that the page holds unsaved edits of. */
  unsavedAgents: string[] = [];
  #project: Project | undefined;
  #launchProblem: Problem | undefined;
  #page = new AbortController();

  constructor(engine: Engine, shell: Shell) {
    this.engine = engine;
    this.shell = shell;
    this.ownRuns = new OwnRuns(engine);
    this.history = new RunHistory(engine);
  }

  get project(): Project {
    if (this.#project) return this.#project;
    throw new FanfoldError('refused', { message: 'No repository is open.', next: 'Open one first.' });
  }

  /** Aborts when the page reloads or the project changes. Anything that pushes to the page ends with it. */
  get pageSignal(): AbortSignal {
    return this.#page.signal;
  }

  async open(folder: string): Promise<void> {
    const project = await describeProject(folder);
    await followMove(this.engine, project.top);
    await rememberRecent(project.folder);
    await this.shell.refreshMenu();
    this.#show(project);
  }

  async openAtLaunch(folder: string): Promise<void> {
    await this.open(folder).catch((error: unknown) => {
      this.#launchProblem = toProblem(error);
    });
  }

  close(): void {
    this.#show(undefined);
  }

  /** Reads the branch and the uncommitted files again. */
  async refresh(): Promise<void> {
    const before = this.#project;
    if (!before) return;
    // If the folder has gone, its runs can still be read, and whatever needs the folder says so.
    const now = await describeProject(before.folder).catch(() => before);
    if (this.#project === before) this.#project = now;
  }

  async opened(): Promise<Opened> {
    // The Run view reports a journal that cannot be read.
    const hasRuns = await findRunId(this.engine, 'last').then(Boolean, () => false);
    return { project: this.#project, recent: readRecent(), hasRuns, problem: this.#launchProblem };
  }

  #show(project: Project | undefined): void {
    if (project?.folder !== this.#project?.folder) this.endSubscriptions();
    if (project) this.shownProjects.set(project.top, project.folder);
    this.#project = project;
    this.#launchProblem = undefined;
  }

  endSubscriptions(): void {
    this.#page.abort();
    this.#page = new AbortController();
  }
}
