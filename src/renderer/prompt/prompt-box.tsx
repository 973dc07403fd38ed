import { X } from 'lucide-react';
import {
  type ClipboardEvent,
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useId,
  useRef,
  useState,
} from 'react';
import { request } from '../state/bridge.ts';
import { explain } from '../ui/advice.ts';
import { IconButton } from '../ui/button.tsx';
import { classes } from '../ui/classes.ts';
import { TextArea } from '../ui/inputs.tsx';
import type { Images } from './images.ts';

interface PromptBoxProps {
  label: string;
  placeholder: string;
  text: string;
  images: Images;
  isBusy: boolean;
  /** For the composer, where it is the main thing. */
  isLarge?: boolean;
  onChange(text: string): void;
  onSubmit(): void;
}

/** Enter sends it. It completes `@path`, and takes images that are pasted or dropped. */
export function PromptBox({
  label,
  placeholder,
  text,
  images,
  isBusy,
  isLarge,
  onChange,
  onSubmit,
}: PromptBoxProps): ReactNode {
  const id = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const [index, setIndex] = useState(0);
  const typed =
    caret === undefined ? undefined : /(?<=^|[\s(])@(\S*)$/.exec(text.slice(Math.max(0, caret - 500), caret))?.[1];
  const paths = usePaths(typed);
  const current = Math.min(index, paths.length - 1);

  function complete(path: string): void {
    const field = box.current;
    if (!field || caret === undefined || typed === undefined) return;
    const isFolder = path.endsWith('/');
    const word = /\s/.test(path) ? `"${path}" ` : `${path}${isFolder ? '' : ' '}`;
    field.setRangeText(word, caret - typed.length, caret, 'end');
    change(field);
  }

  function change({ value, selectionEnd }: HTMLTextAreaElement): void {
    onChange(value);
    setCaret(selectionEnd);
    setIndex(0);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, nativeEvent } = event;
    const path = paths[current];
    if (nativeEvent.isComposing) return;
    if (path && (key === 'ArrowDown' || key === 'ArrowUp'))
      setIndex((current + (key === 'ArrowDown' ? 1 : paths.length - 1)) % paths.length);
    else if (path && !shiftKey && (key === 'Tab' || (key === 'Enter' && path !== typed))) complete(path);
    else if (path && key === 'Escape') setCaret(undefined);
    else if (key === 'Enter' && !shiftKey) onSubmit();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  function take(event: ClipboardEvent | DragEvent, data: DataTransfer): void {
    // A spreadsheet copies its cells as text and as a picture of them.
    if (
      data.files.length === 0 ||
      (event.type === 'paste' && data.types.includes('text/html') && data.getData('text/plain'))
    )
      return;
    event.preventDefault();
    void images.add([...data.files]);
  }

  return (
    <div className="flex flex-col gap-2">
      <TextArea
        ref={box}
        // The dialog would focus it only a frame later, and lose the first keys.
        autoFocus={isLarge}
        aria-label={label}
        aria-autocomplete="list"
        aria-controls={paths.length > 0 ? id : undefined}
        aria-activedescendant={paths.length > 0 ? `${id}-${current}` : undefined}
        placeholder={placeholder}
        rows={1}
        value={text}
        readOnly={isBusy}
        className={classes('field-sizing-content resize-none!', isLarge ? 'max-h-[36vh] min-h-24 text-lg' : 'max-h-32')}
        onChange={({ target }) => change(target)}
        onSelect={({ currentTarget }) => currentTarget.selectionEnd !== caret && setCaret(undefined)}
        onFocus={({ target }) => target.selectionEnd === 0 && target.setSelectionRange(text.length, text.length)}
        onBlur={() => setCaret(undefined)}
        onKeyDown={onKeyDown}
        onPaste={(event) => take(event, event.clipboardData)}
        onDrop={(event) => take(event, event.dataTransfer)}
        onDragOver={(event) => event.dataTransfer.types.includes('Files') && event.preventDefault()}
      />
      {paths.length > 0 && (
        <div
          id={id}
          role="listbox"
          aria-label="Files"
          className="rounded-lg border border-line-strong bg-raised p-1 font-mono text-sm"
        >
          {paths.map((path, at) => (
            <div
              key={path}
              id={`${id}-${at}`}
              role="option"
              tabIndex={-1}
              aria-selected={at === current}
              className="cursor-default truncate rounded-md px-2 py-0.5 hover:bg-hover aria-selected:bg-selected"
              onMouseDown={(event) => {
                // The focus stays in the text.
                event.preventDefault();
                complete(path);
              }}
            >
              {path}
            </div>
          ))}
        </div>
      )}
      {images.list.length > 0 && (
        <ul aria-label="Images" className="flex flex-wrap gap-2">
          {images.list.map((image) => (
            <li key={image.data} className="flex items-start rounded-lg border bg-card p-1">
              {/* A canvas, since the content security policy allows no data: image. */}
              <canvas
                ref={(canvas) => void canvas?.getContext('2d')?.drawImage(image.thumbnail, 0, 0)}
                role="img"
                aria-label={image.name}
                width={image.thumbnail.width}
                height={image.thumbnail.height}
                className="h-12 max-w-24 rounded-sm object-contain"
              />
              <IconButton icon={X} label={`Remove ${image.name}`} onClick={() => images.remove(image)} />
            </li>
          ))}
        </ul>
      )}
      {images.problem && (
        <p role="alert" className="text-bad text-sm">
          {explain(images.problem)}
        </p>
      )}
    </div>
  );
}

/** The last answer stays while the next is awaited, as far as it still fits, so that the list does not flicker. */
function usePaths(typed: string | undefined): string[] {
  const [paths, setPaths] = useState<string[]>([]);
  useEffect(() => {
    let isWanted = typed !== undefined;
    if (typed !== undefined)
      void request('prompt.files', { typed })
        .catch(() => [])
        .then((found) => isWanted && setPaths(found));
    return () => {
      isWanted = false;
    };
  }, [typed]);
  return typed === undefined ? [] : paths.filter((path) => path.toLowerCase().includes(typed.toLowerCase()));
}
