// Images that go with a prompt.

import { formatBytes } from '../format.ts';
import { FanfoldError } from '../problem.ts';
import type { Agent } from './agent.ts';
import { HARNESSES } from './harnesses.ts';

/** Anthropic's API takes no more for one image. */
export const MAX_IMAGE_BYTES = 5_000_000;
export const MAX_IMAGES = 10;

export const IMAGE_TYPES = ['png', 'jpeg', 'gif', 'webp'] as const;

export interface PromptImage {
  type: (typeof IMAGE_TYPES)[number];
  /** In base64. */
  data: string;
}

const SIGNATURES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

/** By its first bytes. Throws unless a model would take it. */
export function imageTypeOf(name: string, bytes: Uint8Array): PromptImage['type'] {
  const head = String.fromCharCode(...bytes.subarray(0, 12));
  const type = IMAGE_TYPES.find((each) => SIGNATURES[each].test(head));
  if (type) return type;
  const message = `${name} is not a PNG, JPEG, GIF or WebP image.`;
  throw new FanfoldError('bad_input', {
    message,
    next: 'Convert it, or name it in the prompt if it is in the repository.',
  });
}

export function checkImageSize(name: string, size: number): void {
  if (size <= MAX_IMAGE_BYTES) return;
  const message = `${name} has ${formatBytes(size)}, over the limit of ${formatBytes(MAX_IMAGE_BYTES)} for an image.`;
  throw new FanfoldError('bad_input', { message, next: 'Crop it, or scale it down.' });
}

export function checkImageCount(count: number): void {
  if (count <= MAX_IMAGES) return;
  throw new FanfoldError('bad_input', {
    message: `A prompt takes at most ${MAX_IMAGES} images.`,
    next: 'Leave some out.',
  });
}

export function takesImages({ harness }: Pick<Agent, 'harness'>): boolean {
  return !HARNESSES[harness].isPlainProgram;
}

export function refuseImagesFor(agent: Pick<Agent, 'name' | 'harness'>): void {
  if (takesImages(agent)) return;
  throw new FanfoldError('bad_input', {
    message: `The agent "${agent.name}" is a plain program, which takes no images.`,
    next: 'Choose another agent, or leave the images out.',
  });
}
