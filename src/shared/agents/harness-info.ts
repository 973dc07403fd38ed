/** The config keys that only some harnesses have. */
export interface HarnessSettings {
  sandbox?: 'read-only' | 'workspace-write' | 'danger-full-access';
  network?: boolean;
  allowed_tools?: string[];
  skip_permissions?: boolean;
  read_only?: boolean;
  cmd_template?: string[];
}

/** What any code may know of a harness. How to run its CLI is in its driver, under `main/harness`. */
export interface HarnessInfo {
  title: string;
  keys: (keyof HarnessSettings)[];
  defaults?: HarnessSettings;
  /** Present if `cmd_template` names the program. Otherwise the program has the harness's name. */
  template?: { hint: string; example: string; placeholder: string };
  /** Fanfold knows nothing about the program, so it reads nothing into its arguments and never runs it as a check. */
  isPlainProgram?: true;
  /** The settings that make an agent read-only. Null if there are none. */
  readOnly: HarnessSettings | null;
  isReadOnly(agent: HarnessSettings): boolean;
  /** The setting that turns off the CLI's own safeguards, and how a warning and a badge name it. */
  unsafe?: { key: keyof HarnessSettings; value: string | boolean; warning: string; badge: string };
  /** Whether its sandbox lets it write but blocks the network. */
  isOffline?(agent: HarnessSettings): boolean;
  /** Its permissions in a few words. `program` is the file name at the start of `cmd_template`. */
  describeAccess(agent: HarnessSettings, isReadOnly: boolean, program?: string): string | undefined;
  /** Tells a planner what the agent can do, if that is not simply to edit files and run commands. */
  describeAbility?(agent: HarnessSettings): string | undefined;
  hasSessions: boolean;
  /** The arguments with which a person reopens a session in `dir`. */
  resumeArgs?(session: string, dir: string): string[];
  /** Whose models it calls, as the price catalogue names them. With none, only an agent's `price` gives a cost. */
  providers: string[];
  /** Files and folders in a project that hold its instructions or settings. */
  settingsNames: string[];
  /** The project files that can make it run commands, and a glob for the code that it loads. Both need consent. */
  executes: { settings: string[]; modules?: string };
  /** The environment variables that name the folders of its login and sessions. */
  stateVariables: string[];
  advice: { install?: string; logIn: string };
}
