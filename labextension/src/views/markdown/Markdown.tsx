import { memo, useRef } from 'react';
import ReactMarkdown, { type Components, type ExtraProps, type Options } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import remarkMath from 'remark-math';

import { type Block, BlockSplitter } from './blocks';
import { Code } from './Code';
import { Formula } from './Formula';
import { Link } from './Link';
import { normaliseMath } from './math';
import { isPlainParagraph } from './plain';

const GROUP_SIZE = 32;

const PLUGINS: Options['remarkPlugins'] = [
  [remarkGfm, { singleTilde: false }],
  [remarkMath, { singleDollarTextMath: false }]
];

function contentOf(code: ExtraProps['node']): { text: string; classes: string } {
  return {
    text: code?.children.map(child => (child.type === 'text' ? child.value : '')).join('') ?? '',
    classes: String(code?.properties.className ?? '')
  };
}

// Raw HTML is shown as text, which is react-markdown's default.
const COMPONENTS: Components = {
  a: ({ href, children }) => <Link href={href}>{children}</Link>,
  // Loading an image would send its address, and whatever the agent put in it, to another host.
  img: ({ src, alt }) => <Link href={src}>[image{alt ? `: ${alt}` : ''}]</Link>,
  code: ({ node, children }) => {
    const { text, classes } = contentOf(node);
    return classes.includes('math-inline') ? <Formula tex={text} display={false} /> : <code>{children}</code>;
  },
  pre: ({ node }) => {
    const { text, classes } = contentOf(node?.children.find(child => child.type === 'element'));
    if (classes.includes('math-display')) return <Formula tex={text} display />;
    return <Code language={/language-([^,]+)/.exec(classes)?.[1] ?? ''} pieces={[text]} />;
  },
  table: ({ children }) => (
    <div className="timon-table" tabIndex={0}>
      <table>{children}</table>
    </div>
  )
};

/** `Link` judges every address. The default check would also drop a path such as `main.py:12`. */
const leaveToLink = (url: string) => url;

const ProseBlock = memo(function ProseBlock({ text, continues }: { text: string; continues: boolean }) {
  return (
    <div className="timon-block" data-continues={continues}>
      {isPlainParagraph(text) ? (
        <p>{text.trimEnd()}</p>
      ) : (
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={leaveToLink}>
          {normaliseMath(text)}
        </ReactMarkdown>
      )}
    </div>
  );
});

const CodeBlock = memo(Code);

/** Groups keep the work per frame, for React and for layout, from growing with the number of blocks. */
const Group = memo(
  function Group({ blocks }: { blocks: Block[] }) {
    return (
      <div>
        {blocks.map((block, index) =>
          block.kind === 'code' ? (
            <CodeBlock key={index} language={block.language} pieces={block.pieces} />
          ) : (
            <ProseBlock key={index} text={block.text} continues={block.continues} />
          )
        )}
      </div>
    );
  },
  (before, after) => before.blocks.at(-1) === after.blocks.at(-1)
);

/** Untrusted Markdown. `text` may only grow at its end; give the component a new `key` for another text. */
export function Markdown({ text }: { text: string }) {
  const kept = useRef<BlockSplitter>();
  // After a crash of the server, the recorded text can be shorter than what was shown.
  if (!kept.current || text.length < kept.current.length) kept.current = new BlockSplitter();
  const splitter = kept.current;
  splitter.push(text.slice(splitter.length));

  const blocks = [...splitter.finished, splitter.open()];
  const groups = [];
  for (let start = 0; start < blocks.length; start += GROUP_SIZE) {
    groups.push(<Group key={start} blocks={blocks.slice(start, start + GROUP_SIZE)} />);
  }
  return <div className="timon-markdown">{groups}</div>;
}
