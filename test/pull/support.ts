import { connect, type TestForge } from '../support/forge.ts';
import { openLab } from '../support/lab.ts';

/** A lab whose repository has its `origin` on this forge. */
export async function labOn(forge: TestForge, options?: Parameters<typeof openLab>[0]) {
  const lab = await openLab(options);
  const { env, ...remote } = connect(forge, lab.repo, lab.path(), lab.env.PATH);
  Object.assign(lab.env, env);
  lab.configure(forge.config);
  return { ...lab, ...remote, pr: (run: string, ...args: string[]) => lab.fanfold('pr', run, '--json', ...args) };
}
