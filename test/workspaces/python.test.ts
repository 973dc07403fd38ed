// A project that is installed editable, with the system's Python and pip.

import { expect, test } from 'vitest';
import { sampled } from '../support/depth.ts';
import { openLab, sh, statusesOf } from '../support/lab.ts';
import { fingerprint } from '../support/repo.ts';

const INSTALL = 'pip install -q --no-index --no-build-isolation --disable-pip-version-check -e .';
const verify = 'python -c "import calc; assert calc.two() == 2" && test "$(two)" = 2';
const tasks = [
  sh('broken', 'sed -i s/2/3/ src/calc/__init__.py', { verify }),
  sh('sound', "echo '# Sound.' >> src/calc/__init__.py", { verify }),
];

async function installedIn(venv: string) {
  const lab = await openLab({
    files: {
      'src/calc/__init__.py': 'def two(): return 2\ndef main(): print(two())\n',
      'setup.py': `from setuptools import setup
setup(name='calc', packages=['calc'], package_dir={'': 'src'}, entry_points={'console_scripts': ['two=calc:main']})\n`,
      '.gitignore': '.venv/\n*.egg-info/\n__pycache__/\n',
    },
  });
  lab.shell(`/usr/bin/python3 -m venv ${lab.path(venv)}`);
  Object.assign(lab.env, { VIRTUAL_ENV: lab.path(venv), PATH: `${lab.path(venv, 'bin')}:${lab.env.PATH}` });
  lab.shell(INSTALL);
  return lab;
}

test.each(sampled(['repo/.venv', 'elsewhere'], 0))("with %s active, verify tests the clone's code", async (venv) => {
  await using lab = await installedIn(venv);
  const state = () => [fingerprint(lab.repo), fingerprint(lab.path(venv))];
  const before = state();
  for (const plan of [{ tasks }, { setup: INSTALL, tasks }]) {
    const { json: report } = await lab.run(plan);
    expect(report.tasks.map((task: any) => task.verify.passed)).toEqual([false, true]);
  }
  const { json: report } = await lab.run([{ id: 'a', run: 'pip uninstall -qy setuptools && ! pip show setuptools' }]);
  expect(statusesOf(report)).toEqual({ a: 'done' });
  expect(state()).toEqual(before);
});
