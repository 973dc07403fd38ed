// Sends one command, as any front end would: send.ts RUN COMMAND_AS_JSON. Some commands have no word at the terminal.
import { send } from '../../src/main/client/send.ts';
import { openEngine } from '../../src/main/storage/engine.ts';
import { toProblem } from '../../src/shared/problem.ts';

const [runId, command] = process.argv.slice(2);
using engine = await openEngine();
const receipt = await send(engine, runId, JSON.parse(command)).catch((error) => ({ problem: toProblem(error) }));
console.log(JSON.stringify(receipt, null, 2));
