// The images of a prompt that is being written. They stay for as long as the page does.

import { useState } from 'react';
import { create } from 'zustand';
import type { PromptImage } from '../../shared/agents/images.ts';
import { checkImageCount, checkImageSize, imageTypeOf } from '../../shared/agents/images.ts';
import type { Problem } from '../../shared/problem.ts';
import { toProblem } from '../../shared/problem.ts';

type NamedImage = PromptImage & { name: string; thumbnail: ImageBitmap };

export interface Images {
  list: NamedImage[];
  /** Why the last file was not taken. */
  problem?: Problem;
  add(files: File[]): Promise<void>;
  remove(image: NamedImage): void;
  clear(): void;
}

const useAllImages = create<Record<string, NamedImage[]>>(() => ({}));
const NONE: NamedImage[] = [];

/** `box` is as for `useTyped`. */
export function useImages(box: string): Images {
  const list = useAllImages((all) => all[box] ?? NONE);
  const [problem, setProblem] = useState<Problem>();
  const now = (): NamedImage[] => useAllImages.getState()[box] ?? NONE;

  function set(images: NamedImage[]): void {
    useAllImages.setState({ [box]: images });
    setProblem(undefined);
  }

  async function add(files: File[]): Promise<void> {
    try {
      for (const file of files) {
        checkImageSize(file.name, file.size);
        const bytes = new Uint8Array(await file.arrayBuffer());
        const type = imageTypeOf(file.name, bytes);
        const thumbnail = await createImageBitmap(file, { resizeHeight: 96, resizeQuality: 'high' });
        const image = { name: file.name, type, data: bytes.toBase64(), thumbnail };
        const others = now().filter(({ data }) => data !== image.data);
        checkImageCount(others.length + 1);
        set([...others, image]);
      }
    } catch (error) {
      setProblem(toProblem(error));
    }
  }

  return {
    list,
    problem,
    add,
    remove: (image) => set(now().filter((other) => other !== image)),
    clear: () => set(NONE),
  };
}

export function imagesToSend({ list }: Images): PromptImage[] {
  return list.map(({ type, data }) => ({ type, data }));
}
