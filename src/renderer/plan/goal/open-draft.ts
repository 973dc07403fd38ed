import { readSource } from '../../../shared/yaml/source.ts';
import { request } from '../../state/bridge.ts';
import { toastError } from '../../ui/toast.tsx';
import { change, select, useEditor } from '../store/editor.ts';
import { freeFile } from '../store/files.ts';

/** Shows a new plan in the editor. Nothing is written to the repository until it is saved. */
export async function openDraft(name: string, text: string): Promise<void> {
  const list = async (): Promise<void> => useEditor.setState(await request('plan.list', {}));
  try {
    // A plan may have appeared since the last listing, and its name is not free.
    await list();
    change({ file: freeFile(name), saved: null, past: [], future: [] }, readSource(text));
    select([]);
    await list();
  } catch (error) {
    toastError('Could not open the plan', error);
  }
}
