import { type ReactNode, useEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import { formatBudget, formatTokens } from '../../shared/format.ts';
import { formatCommand } from '../../shared/plan/command-line.ts';
import { DEFAULT_AGENT } from '../../shared/plan/plan.ts';
import { promptBudget } from '../../shared/plan/prompts.ts';
import type { Problem } from '../../shared/problem.ts';
import { toProblem } from '../../shared/problem.ts';
import { mergeBudget } from '../../shared/spend.ts';
import type { PromptChoices } from '../../shared/window/prompt-requests.ts';
import { request } from '../state/bridge.ts';
import { areAllowed } from '../state/consent.ts';
import { navigate } from '../state/navigation.ts';
import { showOverlay } from '../state/overlay.ts';
import { onProjectSwitch, useProject } from '../state/project.ts';
import { useTyped } from '../state/typed.ts';
import { useAnswer } from '../state/use-answer.ts';
import { Button, TextButton } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import type { Option } from '../ui/fields.tsx';
import { InputField, SelectField } from '../ui/fields.tsx';
import { readLimits } from '../ui/limits.ts';
import { ProblemNotice } from '../ui/notice.tsx';
import { imagesToSend, useImages } from './images.ts';
import { PromptBox } from './prompt-box.tsx';
import type { StartChoice } from './start-from.tsx';
import { StartFrom, topicChosen } from './start-from.tsx';

const BEST_OF: Option[] = [1, 2, 3, 4, 5].map((count) => [String(count), count === 1 ? 'One try' : `Best of ${count}`]);

/** The agent and the command stay as the person left them, for the next prompt in the same project. */
const useChosen = create<{ agent?: string; verify?: string }>(() => ({}));
onProjectSwitch(() => useChosen.setState({}, true));

const askChoices = (): Promise<PromptChoices> => request('prompt.choices', {});

/** Type, Enter, and it runs. */
export function Composer({ onClose }: { onClose: () => void }): ReactNode {
  const project = useProject();
  const [prompt, setPrompt] = useTyped('composer');
  const images = useImages('composer');
  const { agents = [], defaults = {}, guessed } = useAnswer(askChoices).value ?? {};
  const { agent = DEFAULT_AGENT, verify } = useChosen();
  const [bestOf, setBestOf] = useState(1);
  const [tokens, setTokens] = useState('');
  const [from, setFrom] = useState<StartChoice>({ kind: 'files', number: '' });
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  const isSending = useRef(false);
  useEffect(() => void request('prompt.prepare', {}).catch(() => undefined), []);
  const { budget, tokensError } = readLimits(tokens, '');
  const limit = promptBudget(mergeBudget(defaults.budget ?? {}, budget), bestOf);
  const usual = formatCommand(defaults.verify ?? '');

  async function submit(): Promise<void> {
    if (isSending.current || tokensError) return;
    isSending.current = true;
    setBusy(true);
    setProblem(undefined);
    try {
      const asked = { prompt, agent, bestOf, budget, verify: verify === usual ? undefined : verify };
      const topic = topicChosen(from);
      const shown = topic && !from.shown && (await request('pull.topic', topic));
      if (shown && !shown.isTrusted) return setFrom({ ...from, shown });
      // An issue needs no words of the person's own, and what would run does not depend on them.
      const listed = topic?.kind === 'issue' ? { ...asked, prompt: 'issue' } : asked;
      if (!(await areAllowed(() => request('prompt.commands', listed)))) return;
      const { runId } = await request('prompt.start', { ...asked, topic, images: imagesToSend(images) });
      setPrompt('');
      images.clear();
      onClose();
      navigate({ view: 'run', runId });
    } catch (error) {
      setProblem(toProblem(error));
    } finally {
      isSending.current = false;
      setBusy(false);
    }
  }

  const actions = (
    <>
      <p className="mr-auto self-center text-muted text-sm">
        {`It may spend ${formatBudget(limit)}. `}
        <TextButton onClick={() => showOverlay('defaults')}>Project defaults…</TextButton>
      </p>
      <Button onClick={onClose}>Close</Button>
      <Button type="submit" variant="primary" aria-disabled={isBusy}>
        {isBusy ? 'Starting…' : from.shown ? 'Run with this text' : 'Run'}
      </Button>
    </>
  );
  return (
    <Dialog wide title={`New prompt in ${project.name}`} onClose={onClose} onSubmit={submit} actions={actions}>
      <PromptBox
        isLarge
        label="Prompt"
        placeholder={
          from.kind === 'issue'
            ? 'Anything to add to the issue? This may stay empty.'
            : 'What do you want done? Enter runs it, Shift+Enter adds a line, and @ names a file.'
        }
        text={prompt}
        images={images}
        isBusy={isBusy}
        onChange={setPrompt}
        onSubmit={submit}
      />
      <div className="grid grid-cols-[5fr_3fr_6fr_3fr] gap-3">
        <SelectField
          label="Agent"
          value={agent}
          options={
            agents.some(({ name }) => name === agent)
              ? agents.map(({ name, description }) => [name, `${name} · ${description}`])
              : [[agent, agent], ...agents.map(({ name }): Option => [name, name])]
          }
          error={
            images.list.length > 0 && agents.some((each) => each.name === agent && !each.takesImages)
              ? 'It takes no images.'
              : undefined
          }
          onChange={(name) => useChosen.setState({ agent: name })}
        />
        <SelectField
          label="Candidates"
          value={bestOf}
          options={BEST_OF}
          onChange={(count) => setBestOf(Number(count))}
        />
        <InputField
          label="Verify"
          placeholder={guessed?.test ? `None. For example: ${guessed.test}` : 'None'}
          value={verify ?? usual}
          onChange={(command) => useChosen.setState({ verify: command })}
        />
        <InputField
          label="Token limit"
          placeholder={limit.max_tokens === undefined ? 'None' : formatTokens(limit.max_tokens)}
          error={tokensError}
          value={tokens}
          onChange={setTokens}
        />
      </div>
      <StartFrom choice={from} onChange={setFrom} />
      {problem && <ProblemNotice title="Nothing has run" problem={problem} />}
    </Dialog>
  );
}
