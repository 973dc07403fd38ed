/** What a run that reuses an earlier one is expected to do with a task. */
export interface TaskForecast {
  id: string;
  /** `may_run`: that depends on what the tasks before it give. */
  outlook: 'will_run' | 'may_run' | 'reused';
  reason: string;
}

export interface Forecast {
  runId: string;
  createdAt: number;
  /** In plan order. */
  tasks: TaskForecast[];
}
