import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { isWebLink } from '../../shared/web-link.ts';

const COMPONENTS: Components = {
  a: ({ href = '', children }) =>
    isWebLink(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  // Loading an image would tell its host whatever the agent put in the address.
  img: ({ alt }) => <span className="text-muted">[image{alt && `: ${alt}`}]</span>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

// Tables, strikethrough, task lists, footnotes and bare links each need one of these. The plugin for them more than
// doubles the cost of a parse, and a message that is still arriving is parsed on every frame.
const MAY_USE_GFM = /[|~[]|:-|-:|www\.|https?:|\S@/i;

/** An agent's words. HTML in them shows as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={MAY_USE_GFM.test(text) ? [remarkGfm] : []} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
