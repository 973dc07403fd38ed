import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Masker, secretsIn } from '../../src/main/harness/secrets.ts';
import { openLab, scripted, sh, taskOf } from '../support/lab.ts';

const TOKEN = 'tok-5f3a9c17e2d84b60';
const KEY = 'sk-ant-Zq81mN3xV0aa77Lp';
const filesWith = (text: string, dir: string) =>
  spawnSync('grep', ['-rlaF', '--exclude=config.yaml', '-e', text, dir]).stdout.toString();

test('a secret is masked wherever its text breaks', () => {
  const secrets = secretsIn({ A_KEY: 'abc-abc-123', B_TOKEN: '123-"quoted"-é' }, []);
  const text = `abc-abc-abc-123 123-"quoted"-é ${JSON.stringify('123-"quoted"-é')} abc-abc-12`;
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= text.length; second++) {
      const masker = new Masker(secrets);
      const pieces = [text.slice(0, first), text.slice(first, second), text.slice(second)];
      expect(pieces.map((piece) => masker.add(piece)).join('') + masker.flush()).toBe(
        'abc-[A_KEY masked] [B_TOKEN masked] "[B_TOKEN masked]" abc-abc-12',
      );
    }
  }
});

test('short and ordinary values stay readable', () => {
  const inherited = { API_KEY: 'dummy', SSH_AUTH_SOCK: '/run/user/1/agent', COMMIT: 'a1b2c3d4e5f6a7b8c9d0', KEY: KEY };
  const given = {
    NODE_ENV: 'development',
    DB_PASSWORD: 'postgres',
    MAX_TOKENS: '100000000',
    MODEL: 'claude-sonnet-4-5-20250929',
    DATABASE_URL: 'postgres://app:s3cr3t-pass@localhost/app',
    DEPLOY: 'Zq81mN3xV0aa77LpQ2',
  };
  expect([...secretsIn(inherited, [given])]).toEqual([
    [KEY, 'KEY'],
    ['s3cr3t-pass', 'DATABASE_URL'],
    [given.DEPLOY, 'DEPLOY'],
  ]);
});

test('what an agent prints of its secrets is stored nowhere', async () => {
  await using lab = await openLab();
  lab.env.OPENAI_API_KEY = KEY;
  lab.configure({ agents: { sh: { env: { DEPLOY_TOKEN: TOKEN, STAGE: 'production' } } } });
  const inTwo = 'printf %.9s $DEPLOY_TOKEN; sleep 0.3; echo $DEPLOY_TOKEN | cut -c10-';
  const { json: report, stdout } = await lab.run([
    sh('a', `${inTwo}; echo $STAGE $OPENAI_API_KEY`),
    sh('b', 'echo $DEPLOY_TOKEN >&2; exit 1'),
    { id: 'c', run: 'echo $OPENAI_API_KEY' },
  ]);
  expect(taskOf(report, 'a').receipt.text.trim()).toBe('[DEPLOY_TOKEN masked]\nproduction [OPENAI_API_KEY masked]');
  for (const value of [TOKEN, KEY]) expect([filesWith(value, lab.home), stdout.includes(value)]).toEqual(['', false]);
});

test.each(['claude', 'codex'])('nor is what the real %s reads and repeats', async (agent) => {
  await using lab = await openLab({ real: true });
  lab.configure({ agents: { [agent]: { env: { DEPLOY: 'Zq81mN3xV0aa77LpQ2' } } } });
  // The script is stored as the prompt, so it periods the value with an escape.
  const { prompt, ...task } = scripted('a', agent, [{ run: 'echo $DEPLOY' }, { say: 'It is Zq81mN3xV0aa77LpQ2.' }]);
  const { json: report } = await lab.run([{ ...task, prompt: prompt.replace('Zq81', '\\u005aq81') }]);
  expect(taskOf(report, 'a').receipt.text).toBe('It is [DEPLOY masked].');
  expect(filesWith('Zq81mN3xV0aa77LpQ2', lab.home)).toBe('');
});
