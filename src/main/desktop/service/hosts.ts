import { HOSTS } from '../../../shared/compaction.ts';
import type { Scope } from '../../../shared/scope.ts';
import { type Setting, thisFanfold } from '../../compaction/install/hosts.ts';
import { changeHost, hostState } from '../../compaction/install/install.ts';
import { readDetections } from '../../compaction/log.ts';
import type { Desktop, Handlers } from './desktop.ts';

const MOST_DETECTIONS = 10;

function settingFor(scope: Scope, { project }: Desktop): Setting {
  return { ...thisFanfold(), env: process.env, project: scope === 'project' ? project.top : undefined };
}

export const hostsHandlers: Handlers<'hosts'> = {
  'hosts.list': ({ scope }, desktop) => Promise.all(HOSTS.map((host) => hostState(settingFor(scope, desktop), host))),

  'hosts.change': ({ host, scope, action }, desktop) => changeHost(settingFor(scope, desktop), host, action),

  'hosts.detections': (_args, { engine, project }) => readDetections(engine.home, project.top, MOST_DETECTIONS),
};
