// Writes an apply or an undo, and dies by SIGKILL at a named point.
import { writeApply } from '../../src/main/git/apply.ts';
import { writeUndo } from '../../src/main/git/undo.ts';

const { action, store, plan, applyId, dieAt } = JSON.parse(process.argv[2]!);
await (action === 'undo' ? writeUndo : writeApply)(store, plan, applyId, (point, path) => {
  if ([point, path].join(' ').trim() === dieAt) process.kill(process.pid, 'SIGKILL');
});
