// Apart from the rest of the engine, so that a command can call it before it loads that.
export { prepareSupervisor as warmUp } from '../process/supervisor.ts';
