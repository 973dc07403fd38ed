// Which forge a remote is on. Nothing here uses the network.

import { execa } from 'execa';
import type { ForgeSettings } from '../../shared/agents/forges.ts';
import type { PullLink } from '../../shared/run/model/pull.ts';
import { addressesOf } from '../git/remote.ts';
import type { Forge } from './forge.ts';
import { isKnownToGh } from './gh.ts';
import { gitea } from './gitea.ts';
import { github } from './github.ts';

interface Address {
  /** With the port, for http and https. */
  host: string;
  isWeb: boolean;
  /** Without `.git`, or a slash at either end. */
  path: string;
  origin: string;
}

function parseAddress(text: string): Address | undefined {
  // Git takes `user@host:path` for ssh, unless a slash comes first or the host is a drive's letter.
  const url = URL.parse(text.includes('://') ? text : text.replace(/^([^/:]{2,}):/, 'ssh://$1/'));
  if (!url?.hostname || url.hostname.startsWith('-')) return undefined;
  const isWeb = /^https?:$/.test(url.protocol);
  const host = (isWeb ? url.host : url.hostname).toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, '');
  const path = url.pathname.replace(/^\/+|(\.git)?\/*$/g, '');
  return { host, isWeb, path, origin: isWeb ? url.origin : `https://${host}` };
}

/** With an ssh alias also under the host that it stands for. */
async function placesOf(top: string, remote: string): Promise<Address[]> {
  const places = (await addressesOf(top, remote)).flatMap((each) => parseAddress(each) ?? []);
  const alias = places.find(({ isWeb, host }) => !isWeb && host !== 'github.com');
  if (!alias) return places;
  const { stdout } = await execa('ssh', ['-G', alias.host], { reject: false, stdin: 'ignore' });
  const real = parseAddress(`ssh://${/^hostname (\S+)$/m.exec(stdout ?? '')?.[1] ?? alias.host}/${alias.path}`);
  return real && real.host !== alias.host ? [real, ...places] : places;
}

const repoOf = ({ path }: Address): string => path.split('/').slice(-2).join('/');

/** `owner/name`. */
export async function repoOfRemote(top: string, remote: string): Promise<string | undefined> {
  const [place] = await placesOf(top, remote);
  return place && repoOf(place);
}

export async function findForge(
  forges: readonly ForgeSettings[],
  top: string,
  remote: string,
  signal?: AbortSignal,
): Promise<Forge | undefined> {
  const places = await placesOf(top, remote);
  for (const place of places) {
    const settings = forges.find(({ url }) => {
      const { host, hostname, pathname } = new URL(url);
      return place.isWeb
        ? place.host === host && `/${place.path}`.startsWith(pathname.replace(/\/*$/, '/'))
        : place.host === hostname;
    });
    if (settings?.kind === 'github') return github(new URL(settings.url).host, repoOf(place), signal);
    if (settings) return gitea(settings, repoOf(place), signal);
    if (await isKnownToGh(place.host)) return github(place.host, repoOf(place), signal);
  }
  return undefined;
}

/** The page that opens a pull request, on a forge that Fanfold does not talk to. None for a remote that is a folder. */
export async function pageToOpen(top: string, { remote, branch, base }: PullLink): Promise<string | undefined> {
  const [place] = await placesOf(top, remote);
  if (!place) return undefined;
  const [page, from, to] = [`${place.origin}/${place.path}`, encodeURIComponent(branch), encodeURIComponent(base)];
  if (place.host.includes('gitlab'))
    return `${page}/-/merge_requests/new?merge_request%5Bsource_branch%5D=${from}&merge_request%5Btarget_branch%5D=${to}`;
  if (place.host.includes('bitbucket')) return `${page}/pull-requests/new?source=${from}&dest=${to}`;
  return `${page}/compare/${[to, from].join('...').replaceAll('%2F', '/')}`;
}
