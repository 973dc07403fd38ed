import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { expect, test } from 'vitest';
import { packageRoot } from '../../src/main/process/package-paths.ts';
import { openLink } from '../support/farm.ts';
import { scripted, sh, statusesOf, taskOf, warningsOf } from '../support/lab.ts';
import { awaitWait, ON, openPool, servedTokens, spentTokens, workerOf } from './support.ts';

const awaitFile = (lab: any, name: string) => `until [ -e ${lab.path('marks', name)} ]; do sleep 0.05; done`;

test('with its owner dead, an attempt goes on within its share, and a resume collects it with no new call', async () => {
  await using pool = await openPool({ real: true });
  const { lab, farm } = pool;
  const worker = await farm.worker('one', { slots: 3 });
  lab.configure({ pools: { farm: farm.pool }, agents: { claude: { reserve_tokens: 1000 } } });
  const waits = { run: `echo before; ${awaitFile(lab, 'go')}; echo after | tee made.txt` };
  const run = lab.startRun(
    {
      budget: { max_tokens: 12_000 },
      tasks: [
        scripted('ends', 'claude', [waits, { say: 'Done.' }]),
        scripted('spends', 'claude', [waits, { run: 'true', repeat: 40, delay: 300 }, { say: 'Done.' }]),
        { id: 'slow', run: `echo early; ${awaitFile(lab, 'resumed')}; echo late` },
      ],
    },
    ...ON,
  );
  await expect.poll(async () => (await lab.status()).spend?.output_tokens).toBe(100);
  run.child.kill('SIGKILL');
  await run.ended;
  // Another run leaves them alone.
  expect((await lab.run([sh('other', 'true')])).code).toBe(0);
  const id = lab.events()[0].info.id;
  expect((await lab.fanfold('status', id)).stdout).toContain('Workers still have');
  lab.mark('go');
  await expect.poll(() => worker.said().match(/sent back/g)?.length).toBe(2);
  // Its share was half, and one reply crosses that.
  expect(servedTokens(lab)).toBe(2100 + 6300);

  const resumed = lab.start(['resume', id, '--json', '--max-tokens', '9000']);
  await expect.poll(() => lab.events().filter(({ type }) => type === 'attempt.ended').length).toBe(3);
  lab.mark('resumed');
  const { json } = await resumed.ended;
  expect([statusesOf(json), taskOf(json, 'spends').error.code]).toEqual([
    { ends: 'done', spends: 'failed', slow: 'done' },
    'budget',
  ]);
  expect([spentTokens(json), servedTokens(lab), worker.said().match(/started/g)!.length]).toEqual([8400, 8400, 3]);
  for (const task of ['ends', 'spends']) expect(lab.patchOf(json, task)).toContain('+after');
  expect((await lab.fanfold('logs', id, 'slow')).stdout.match(/^(early|late)$/gm)).toEqual(['early', 'late']);
});

test('with its owner there, one attempt may spend what another leaves, and the limit holds', {
  tags: 'full',
}, async () => {
  await using pool = await openPool({ real: true });
  const { lab, farm } = pool;
  await farm.worker('one');
  lab.configure({ pools: { farm: farm.pool }, agents: { claude: { reserve_tokens: 1000 } } });
  const tasks = [scripted('spends', 'claude', [{ run: 'true', repeat: 40, delay: 200 }]), sh('idle', 'await never')];
  const { json } = await lab.run({ budget: { max_tokens: 10_000 }, tasks }, ...ON, '--detach');
  // It fails, or waits for what the other has reserved.
  const heldUpBy = ({ error, waiting }: any) => error?.code ?? waiting?.reason;
  await expect.poll(async () => heldUpBy(taskOf(await lab.status(), 'spends'))).toBe('budget');
  await lab.fanfold('stop', json.run_id);
  expect(taskOf(await lab.status(), 'spends').receipt.spend.output_tokens).toBe(lab.served().length * 50);
  expect(servedTokens(lab)).toBeGreaterThan(7000);
  expect(servedTokens(lab)).toBeLessThanOrEqual(10_000 + 1050);
});

test('a worker that dies or is cut off loses its task to another, and all that it spent is counted', async () => {
  await using pool = await openPool({ real: true, timeout_s: 6 });
  const { lab, farm } = pool;
  using link = await openLink(farm.port);
  // The cut takes its way to the exchange too.
  symlinkSync(farm.pool.exchange, lab.path('way'));
  const [dies, cutOff] = await Promise.all([
    farm.worker('dies', { slots: 1 }),
    farm.worker('cut', { slots: 1, pool: { address: `127.0.0.1:${link.port}`, exchange: lab.path('way') } }),
  ]);
  const steps = [
    { run: `echo $WORKER >> who.txt; [ $WORKER != cut ] || ${awaitFile(lab, 'cut')}` },
    { run: `[ $WORKER = spare ] || sleep 600` },
    { say: 'Done.' },
  ];
  const run = lab.startRun(
    [scripted('a', 'claude', steps), scripted('b', 'claude', steps), sh('keeps', 'await end', { runs_on: 'local' })],
    ...ON,
  );
  const spentThere = async () => (await lab.status()).spend?.output_tokens;
  await expect.poll(spentThere).toBe(150);
  link.cut();
  lab.shell('rm ../way');
  lab.mark('cut');
  await dies.kill();
  await farm.worker('spare');
  await expect.poll(async () => statusesOf(await lab.status())).toMatchObject({ a: 'done', b: 'done' });
  expect(cutOff.said()).toContain('this worker is cut off');
  expect(lab.strays().filter((pid) => readFileSync(`/proc/${pid}/environ`, 'latin1').includes('WORKER='))).toEqual([]);

  link.mend();
  symlinkSync(farm.pool.exchange, lab.path('way'));
  await expect.poll(cutOff.said).toContain('sent back');
  lab.mark('end');
  const { json } = await run.ended;
  for (const id of ['a', 'b'])
    expect([workerOf(json, id), lab.patchOf(json, id).match(/^\+\w+/gm)]).toEqual(['spare', ['+spare']]);
  expect([json.spend.output_tokens - taskOf(json, 'keeps').receipt.spend.output_tokens, lab.served().length]).toEqual([
    500, 10,
  ]);
  expect(warningsOf(json)).toMatch(/The worker dies went silent/);
});

test('a worker that is started again sends the work that it was killed at', { tags: 'full' }, async () => {
  await using pool = await openPool({ timeout_s: 6 });
  const { lab, farm } = pool;
  const worker = await farm.worker('one');
  const prompt =
    'SH thread 7; echo more >> work.txt; [ -e $LAB/marks/once ] || { mark once; await never; }; answer ok 10';
  const run = lab.startRun([{ id: 'a', agent: 'fake', prompt }], ...ON);
  await lab.awaitMark('once');
  await expect.poll(() => lab.events().some(({ type }) => type === 'attempt.session')).toBe(true);
  await worker.kill();
  await expect.poll(lab.strays).toEqual([]);
  // Only once the task has been given up, and is queued again.
  await expect.poll(() => lab.events().some(({ type }) => type === 'attempt.ended')).toBe(true);
  await farm.worker('one');
  expect(await farm.startWorker('one').ended).toBe(1);
  const { json } = await run.ended;
  expect([lab.patchOf(json, 'a'), lab.launches()]).toEqual([expect.stringContaining('+more\n+more'), ['a', 'a']]);
});

test('while Temporal or the exchange is away the run waits, says why, and goes on', async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  await farm.worker('one');
  farm.hideExchange();
  const run = lab.startRun(
    [sh('a', 'mark a; await go; echo a > a.txt'), sh('b', 'cat a.txt', { depends_on: ['a'] })],
    ...ON,
  );
  await awaitWait(lab, 'a', /The exchange .* cannot be reached/);
  farm.showExchange();
  await lab.awaitMark('a');
  await farm.stopServer();
  await awaitWait(lab, 'a', /Temporal at .* cannot be reached/);
  await farm.startServer();
  farm.hideExchange();
  lab.mark('go');
  await awaitWait(lab, 'a', /one: The exchange .* cannot be reached/);
  farm.showExchange();
  const { json, stderr } = await run.ended;
  expect([json.status, json.warnings, lab.launches()]).toEqual(['completed', [], ['a', 'b']]);
  expect(stderr).toMatch(/a: waiting · Temporal at/);
});

test('a result that the exchange refuses is kept for a resume, and a skip ends what a dead owner left', {
  tags: 'full',
}, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  await farm.worker('one');
  farm.git('config', 'receive.maxInputSize', '100000');
  const big = { id: 'big', agent: 'fake', prompt: 'SH head -c 200000 /dev/urandom > big.bin; thread; answer ok 5000' };
  const first = (await lab.run([big], ...ON)).json;
  expect(first.tasks[0].error).toMatchObject({ code: 'worker', next: expect.stringContaining('one keeps the work') });
  farm.git('config', '--unset', 'receive.maxInputSize');
  const { json } = await lab.resume();
  expect([json.status, json.tasks[0].receipt.patch.files, spentTokens(json), lab.launches()]).toEqual([
    'completed',
    ['big.bin'],
    5000,
    ['big'],
  ]);

  const run = lab.startRun(
    { concurrency: 1, tasks: [sh('a', 'mark a; await never'), sh('b', 'true', { depends_on: ['a'] })] },
    ...ON,
  );
  await lab.awaitMark('a');
  run.child.kill('SIGKILL');
  await run.ended;
  const skipped = (await lab.fanfold('skip', 'last', 'a', '--json')).json;
  expect([statusesOf(skipped), lab.strays()]).toEqual([{ a: 'skipped', b: 'done' }, []]);
});

test('a worker that cannot reach the exchange hands its tasks on', { tags: 'full' }, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  symlinkSync(farm.pool.exchange, lab.path('way'));
  await farm.worker('lost', { pool: { exchange: lab.path('way') } });
  lab.shell('rm ../way');
  const run = lab.startRun([sh('a', 'true')], ...ON);
  await awaitWait(lab, 'a', /lost: The exchange/);
  await farm.worker('sound');
  expect(workerOf((await run.ended).json, 'a')).toBe('sound');
});

test('Ctrl-C does not wait for ever for Temporal, and a stop later ends what was left', { tags: 'full' }, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  await farm.worker('one');
  const run = lab.startRun([sh('a', 'echo partial > a.txt; mark a; await never')], ...ON);
  await lab.awaitMark('a');
  await farm.stopServer();
  run.child.kill('SIGINT');
  expect(warningsOf((await run.ended).json)).toContain('Workers still have a');
  await farm.startServer();
  await expect.poll(async () => (await lab.fanfold('stop', 'last', '--json')).json.warnings).toEqual([]);
  expect([lab.patchOf(await lab.status(), 'a'), lab.strays()]).toEqual([expect.stringContaining('+partial'), []]);
});

test('with no worker, or none of this version or with that CLI, the task says so', async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  const run = lab.startRun([sh('a', 'true')], ...ON);
  await awaitWait(lab, 'a', /No worker serves the pool "farm"/);
  expect(taskOf((await run.ended).json, 'a').error).toMatchObject({
    code: 'worker',
    next: expect.stringContaining('fanfold worker farm'),
  });
  expect(workerOf((await lab.resume('--on', 'local')).json, 'a')).toBe(null);

  for (const part of ['bin', 'scripts', 'out/main'])
    cpSync(join(packageRoot, part), lab.path('old', part), { recursive: true });
  symlinkSync(join(packageRoot, 'node_modules'), lab.path('old', 'node_modules'));
  lab.write('old/package.json', '{"type":"module","version":"0.0.1"}');
  await farm.worker('old', { entry: lab.path('old', 'bin', 'fanfold.js') });
  const second = lab.startRun([sh('a', 'true')], ...ON);
  await awaitWait(lab, 'a', /has this version of Fanfold.*old has 0\.0\.1/);
  second.child.kill('SIGINT');

  const absent = { sh: { bin: lab.path('absent') } };
  await farm.worker('lacks', { agents: absent });
  expect(taskOf((await lab.run([sh('a', 'true')], ...ON)).json, 'a').error).toMatchObject({
    code: 'agent_missing',
    message: expect.stringContaining('Asked: lacks'),
  });
  await farm.worker('has', { slots: 1 });
  const { json } = await lab.resume();
  expect(workerOf(json, 'a')).toBe('has');

  const bare = farm.startWorker('bare', { env: { NODE_PATH: '' } });
  expect([await bare.ended, bare.said()]).toEqual([
    1,
    expect.stringMatching(/npm install --prefix .* @temporalio\/worker@1/),
  ]);
});

test('both sides connect with TLS and a certificate of their own, and no task gets the API key', {
  tags: 'full',
}, async () => {
  await using pool = await openPool();
  const { lab, farm } = pool;
  const openssl = (line: string) =>
    execFileSync('openssl', line.split(' '), { cwd: lab.path('farm'), stdio: 'ignore' });
  const newKey = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  openssl(`${newKey} -keyout ca.key -out ca.pem -subj /CN=ca`);
  openssl(
    `${newKey} -keyout own.key -out own.pem -subj /CN=farm -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:farm.test -addext basicConstraints=CA:FALSE`,
  );
  const [ca, cert, key] = ['ca.pem', 'own.pem', 'own.key'].map((name) => lab.path('farm', name));
  const files = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  using link = await openLink(
    farm.port,
    createServer({ ...files, requestCert: true, ALPNProtocols: ['h2'] }),
    'secureConnection',
  );
  const secured = {
    address: `127.0.0.1:${link.port}`,
    tls: { ca, cert, key, server_name: 'farm.test' },
    api_key_env: 'FARM_PASS',
  };
  await farm.worker('one', { pool: secured, env: { FARM_PASS: 'x' } });

  lab.configure({ pools: { farm: { ...farm.pool, ...secured } } });
  const plan = lab.plan([{ id: 'a', run: 'echo "key:$FARM_PASS"' }]);
  expect((await lab.fanfold('run', plan, ...ON)).stderr).toContain('FARM_PASS, which is not set');
  const env = { FARM_PASS: 'x' };
  expect((await lab.start(['run', plan, '--json', ...ON], { env }).ended).json.tasks[0].receipt).toMatchObject({
    text: expect.stringMatching(/^key:\s*$/),
    worker: 'one',
  });
  lab.configure({ pools: { farm: { ...farm.pool, ...secured, tls: { ca, server_name: 'farm.test' } } } });
  expect((await lab.start(['workers', '--json'], { env }).ended).json[0]).toMatchObject({
    workers: [],
    problems: [expect.stringContaining('cannot be reached')],
  });
});
