import type { Run } from '../../../shared/run/model/state.ts';
import { markdownOf } from '../../../shared/run/views/markdown.ts';
import { treeOf } from '../../git/merge.ts';
import { listChanges } from '../../git/patch.ts';
import type { Engine } from '../../storage/engine.ts';
import { cautionsOf, openSelection } from './selection.ts';
/** The run and its selection, in Markdown. */
export async function summaryOf(engine: Engine, run: Run): Promise<string> {
  using selection = await openSelection(engine, run, {});
  if (!selection) return markdownOf(run, { files: [] });
  const { store, base, tree } = selection;
  const [files, cautions] = await Promise.all([listChanges(store, base, tree), cautionsOf(selection, run)]);
  const tested = await treeOf(store, tree);
  return markdownOf(run, { files, cautions, verdict: run.verdicts.findLast(({ selection }) => selection === tested) });
}
