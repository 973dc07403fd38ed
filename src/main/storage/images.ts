// The images of a run's prompts, kept in its folder so that a resume has them.

import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { PromptImage } from '../../shared/agents/images.ts';
import { IMAGE_TYPES } from '../../shared/agents/images.ts';
import { runDir } from './data-folder.ts';
import { hashOf } from './hash.ts';

export function imageName({ type, data }: PromptImage): string {
  return `${hashOf(data).slice(0, 16)}.${type}`;
}

export async function keepImages(home: string, runId: string, images: readonly PromptImage[]): Promise<void> {
  const dir = join(runDir(home, runId), 'images');
  for (const image of images) {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(dir, imageName(image)), Buffer.from(image.data, 'base64'));
  }
}

export async function readImage(home: string, runId: string, name: string): Promise<PromptImage> {
  const type = IMAGE_TYPES.find((each) => name.endsWith(`.${each}`)) ?? 'png';
  return { type, data: await readFile(join(runDir(home, runId), 'images', name), 'base64') };
}
