// Random steps of a review, played on the product and on a simple model. The model knows only places: a line of a
// file, or a file of one line, each with a value. LANDING_SEEDS=50 plays more of them.

import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyRun } from '../../src/main/landing/apply/apply-run.ts';
import { undoApply } from '../../src/main/landing/apply/undo-apply.ts';
import { rounds } from '../support/depth.ts';
import { openLab } from '../support/lab.ts';
import { fingerprint, writeFiles } from '../support/repo.ts';
import { openReview, planOf, playing, revise } from './support.ts';

const STEPS = 40;
const SEEDS = Array.from({ length: Number(process.env.LANDING_SEEDS ?? rounds(1, 2)) }, (_, at) => at + 1);

/** By place, such as "f:3", or "a.new". A line that is missing is as it was committed, and so is a file. */
type Values = Record<string, string | undefined>;

const FILES = ['f', 'g'];
/** Far enough apart to be a hunk each. */
const lineOf = (slot: number) => 2 + 9 * slot;
const LINES = FILES.flatMap((file) => [0, 1, 2, 3, 4].map((slot) => `${file}:${slot}`));
const OWN: Record<string, string[]> = {
  a: ['f:0', 'f:3', 'g:1', 'a.new'],
  b: ['f:1', 'g:0'],
  after: ['g:3', 'after.new'],
  pick: ['f:2', 'g:2', 'one.new', 'two.new'],
};
const USERS = ['f:4', 'g:4'];
const PLACES = [...Object.values(OWN).flat(), ...USERS];
const committed = (place: string) => (LINES.includes(place) ? `old${place.replace(':', '')}` : undefined);

function textOf(file: string, values: Values): string {
  const lines = Array.from({ length: 42 }, (_, at) => `${file} filler ${at}\n`);
  for (const [slot, place] of LINES.filter((each) => each.startsWith(file)).entries()) {
    lines[lineOf(slot) - 1] = `${values[place] ?? committed(place)}\n`;
  }
  return lines.join('');
}

function scriptFor(values: Values): string {
  const edit = ([place, value]: [string, string | undefined]) => {
    const [file, slot] = place.split(':');
    if (slot) return `sed -i '${lineOf(Number(slot))}s/.*/${value ?? committed(place)}/' ${file}`;
    return value ? `echo ${value} > ${file}` : `rm -f ${file}`;
  };
  return Object.entries(values).map(edit).join('\n');
}

test.each(SEEDS)(
  'the tree is the user’s edits plus the selection, whatever is done in which order: seed %i',
  async (seed) => {
    let draws = 0;
    const below = (limit: number) => createHash('sha1').update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
    const oneOf = <T>(list: T[]) => list[below(list.length)];

    await using lab = await openLab({ files: Object.fromEntries(FILES.map((file) => [file, textOf(file, {})])) });
    const first = (id: string, places = OWN[id]) =>
      Object.fromEntries(places.map((place, at) => [place, `${id}${at}`]));
    const candidates = [first('one', ['f:2', 'g:2', 'one.new']), first('two', ['f:2', 'two.new'])];
    const revisions: Record<string, Values[]> = { a: [first('a')], b: [first('b')] };
    const results: Record<string, Values> = {
      a: first('a'),
      b: first('b'),
      after: first('after'),
      pick: candidates[0],
    };
    const scripts = Object.fromEntries(['a', 'b', 'after'].map((id) => [id, scriptFor(results[id])]));
    const { agents, tasks } = planOf(lab, scripts, { after: { depends_on: ['pick'] } });
    for (const [at, name] of ['one', 'two'].entries())
      agents[name] = playing(lab, name, `${scriptFor(candidates[at])}\necho ok`);
    const pick = { id: 'pick', prompt: 'Pick.', best_of: ['one', 'two'], judge: 'me' };
    const runId = (await lab.run({ agents, tasks: [pick, ...tasks] })).json.run_id;
    await lab.fanfold('choose', 'last', 'pick', '1');
    using review = await openReview(lab, runId);

    /** What the working tree has of the run, and what the user has added to the end of a line. */
    const [held, mine]: Values[] = [{}, {}];
    const applies: { before: Values; after: Values }[] = [];
    const [untickedTasks, untickedValues] = [new Set<string>(), new Set<string>()];
    const isIn = (id: string): boolean =>
      !untickedTasks.has(id) && (id !== 'after' || (isIn('pick') && results.pick === candidates[0]));
    const shown = (ids = Object.keys(OWN).filter(isIn)): Values => Object.assign({}, ...ids.map((id) => results[id]));
    const selected = (): Values =>
      Object.fromEntries(Object.entries(shown()).filter(([, value]) => !untickedValues.has(value ?? '')));
    const differing = (one: Values, other: Values) => PLACES.filter((place) => one[place] !== other[place]);
    const expected = () => {
      const edited = Object.keys(mine).filter((place) => mine[place]);
      const values = {
        ...held,
        ...Object.fromEntries(edited.map((at) => [at, `${held[at] ?? committed(at)} ${mine[at]}`])),
      };
      const added = PLACES.filter((place) => !LINES.includes(place)).map((place) => [
        place,
        values[place] && `${values[place]}\n`,
      ]);
      return Object.fromEntries([...FILES.map((file) => [file, textOf(file, values)]), ...added]);
    };
    const revert = (places: string[]) => {
      for (const place of places) held[place] = mine[place] = undefined;
    };
    async function expectRefused(action: () => Promise<unknown>) {
      const before = fingerprint(lab.repo);
      await expect(action()).rejects.toMatchObject({ code: expect.stringMatching(/conflict|refused/) });
      expect(fingerprint(lab.repo)).toEqual(before);
      return 'refused';
    }

    async function apply() {
      const target = selected();
      const changing = differing(held, target);
      if (changing.some((place) => mine[place])) return expectRefused(() => applyRun(review.engine, runId));
      await applyRun(review.engine, runId);
      if (changing.length > 0) applies.push({ before: { ...held }, after: target });
      for (const place of changing) held[place] = target[place];
      return changing;
    }

    const steps: Record<string, () => unknown> = {
      apply,
      async 'tick a hunk'() {
        const taskId = oneOf([undefined, 'a', 'b', 'pick']);
        const values = shown(taskId ? [taskId] : undefined);
        const places = PLACES.filter((place) => values[place]).sort();
        if (places.length === 0) return;
        const place = oneOf(places);
        const [file, slot] = place.split(':');
        const hunk = slot ? places.filter((each) => each.startsWith(`${file}:`)).indexOf(place) : undefined;
        const isTicked = untickedValues.delete(values[place]!);
        if (!isTicked) untickedValues.add(values[place]!);
        await review.tick(file, isTicked, { hunk, taskId });
        return [taskId, place, isTicked];
      },
      async 'tick a task'() {
        const id = oneOf(Object.keys(OWN));
        // At most two are out, or most applies would have nothing to write.
        if (untickedTasks.size === 2) untickedTasks.clear();
        else if (!untickedTasks.delete(id)) untickedTasks.add(id);
        await review.untickTasks(...untickedTasks);
        return id;
      },
      async revise() {
        const id = oneOf(['a', 'b']);
        // The first line stays, so that the task always has a change.
        const change = { [oneOf(OWN[id].slice(1, 3))]: oneOf([`${id}revised${draws}`, undefined]) };
        expect((await revise(lab, id, scriptFor(change))).json.tasks).toBeDefined();
        results[id] = { ...results[id], ...change };
        revisions[id].push(results[id]);
        return change;
      },
      async choose() {
        const id = oneOf(['pick', 'pick', 'a', 'b']);
        const options = id === 'pick' ? candidates : revisions[id];
        const at = below(options.length);
        if (results[id] === options[at]) return;
        const { json } = await lab.fanfold(
          'choose',
          'last',
          id,
          ...(id === 'pick' ? [] : ['--revision']),
          `${at + 1}`,
          '--json',
        );
        expect(json.error).toBe(null);
        results[id] = options[at];
        return [id, at + 1];
      },
      async undo() {
        const undo = () => undoApply(review.engine, lab.repo);
        const last = applies.at(-1);
        if (!last) return expectRefused(undo);
        const { before, after } = last;
        const changed = differing(before, after);
        if (changed.some((place) => mine[place] || ![before[place], after[place]].includes(held[place])))
          return expectRefused(undo);
        await undo();
        for (const place of changed) held[place] = before[place];
        return applies.pop() && changed;
      },
      edit() {
        const place = oneOf([...USERS, oneOf(LINES)]);
        mine[place] = `mine${draws}`;
        writeFiles(lab.repo, { [place[0]]: expected()[place[0]] });
        return place;
      },
      restore() {
        const file = oneOf(FILES);
        lab.shell(`git restore ${file}`);
        revert(LINES.filter((place) => place.startsWith(file)));
        return file;
      },
      stash() {
        const flag = oneOf(['-q', '-qu']);
        lab.shell(`git stash ${flag}`);
        revert(flag === '-q' ? LINES : PLACES);
        return flag;
      },
    };

    const log: string[] = [];
    for (let step = 0; step < STEPS; step += 1) {
      const name = step % 4 === 0 ? 'apply' : oneOf(Object.keys(steps));
      const did = await (async () => steps[name]())().catch((cause) => {
        throw new Error([...log, name].join('\n'), { cause });
      });
      log.push(`${name} ${JSON.stringify(did) ?? ''}`);
      const onDisk = Object.keys(expected()).map((path) => [
        path,
        existsSync(join(lab.repo, path)) ? lab.read(path) : undefined,
      ]);
      expect(Object.fromEntries(onDisk), log.join('\n')).toEqual(expected());

      const preview = await review.preview();
      const isApplied = preview.files.length === 0 && !preview.obstacle;
      expect(isApplied, log.join('\n')).toBe(differing(held, selected()).length === 0);
      const isWhole = (id: string) => OWN[id].every((place) => held[place] === results[id][place]);
      const chips = preview.held.flatMap(({ taskId, isPart }) => (isPart ? [] : taskId));
      expect(
        chips.filter((id) => !isWhole(id)),
        log.join('\n'),
      ).toEqual([]);
      if (isApplied) expect(chips.sort(), log.join('\n')).toEqual(Object.keys(OWN).filter(isIn).filter(isWhole).sort());
    }
    expect(log.filter((line) => line.startsWith('apply ["')).length, log.join('\n')).toBeGreaterThan(2);
  },
  300_000,
);
