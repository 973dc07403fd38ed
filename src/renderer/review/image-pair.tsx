import { type ReactNode, useCallback } from 'react';
import { formatBytes } from '../../shared/format.ts';
import type { FileDiff } from '../../shared/window/review.ts';
import { useAnswer } from '../state/use-answer.ts';

export type ReadSide = (blob: string) => Promise<Uint8Array>;

export function isImage({ path, binary, oldBlob, newBlob }: FileDiff): boolean {
  return binary && Boolean(oldBlob ?? newBlob) && /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i.test(path);
}

export function ImagePair({ file, readSide }: { file: FileDiff; readSide: ReadSide }): ReactNode {
  return (
    <div className="flex gap-3 bg-panel p-3 font-sans text-sm">
      {file.oldBlob && <Side title="Before" path={file.path} blob={file.oldBlob} readSide={readSide} />}
      {file.newBlob && <Side title="After" path={file.path} blob={file.newBlob} readSide={readSide} />}
    </div>
  );
}

// Drawn on a canvas, so that the content security policy need allow no data: or blob: image.
function Side(props: { title: string; path: string; blob: string; readSide: ReadSide }): ReactNode {
  const { title, path, blob, readSide } = props;
  const { value, problem } = useAnswer(
    useCallback(async () => {
      const bytes = await readSide(blob);
      return { size: bytes.length, bitmap: await createImageBitmap(new Blob([bytes.slice()])) };
    }, [blob, readSide]),
  );
  const draw = useCallback(
    (canvas: HTMLCanvasElement | null) => value && canvas?.getContext('2d')?.drawImage(value.bitmap, 0, 0),
    [value],
  );
  return (
    <figure className="flex min-w-0 flex-1 flex-col gap-1.5">
      <div className="flex h-52 items-center justify-center rounded-lg border bg-[repeating-conic-gradient(var(--color-hover)_0_25%,var(--color-panel)_0_50%)] bg-size-[16px_16px] p-2 text-muted">
        {problem?.message}
        {value && (
          <canvas
            ref={draw}
            role="img"
            aria-label={`${path}, ${title.toLowerCase()}`}
            width={value.bitmap.width}
            height={value.bitmap.height}
            className="max-h-full max-w-full object-contain"
          />
        )}
      </div>
      <figcaption className="text-center text-muted">
        {title}
        {value && ` · ${value.bitmap.width} × ${value.bitmap.height} · ${formatBytes(value.size)}`}
      </figcaption>
    </figure>
  );
}
