// Files that must be on disk, and whole, before the journal names them.
import { closeSync, fsync, open, renameSync, rmSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';

// Of the steps, only making a file and flushing it take long enough to be worth another thread.
const [openFile, flush] = [promisify(open), promisify(fsync)];

export interface FlushedFile {
  file: string;
  /** Its name until it is whole. */
  draft: string;
  content: Iterable<Buffer> | AsyncIterable<Buffer>;
}

async function writeDraft({ draft, content }: FlushedFile): Promise<void> {
  const fd = await openFile(draft, 'w');
  try {
    for await (const chunk of content) writeFileSync(fd, chunk);
    await flush(fd);
  } finally {
    closeSync(fd);
  }
}

/** The files wait for the disk together, and then get their names in order, so a later one may refer to an earlier. */
export async function writeFlushed(files: FlushedFile[]): Promise<void> {
  const writes = await Promise.allSettled(files.map(writeDraft));
  try {
    for (const write of writes) if (write.status === 'rejected') throw write.reason;
    for (const { draft, file } of files) renameSync(draft, file);
  } catch (error) {
    for (const { draft } of files) rmSync(draft, { force: true });
    throw error;
  }
}
