// node test/support/github-extract.mjs api.github.com.json
// Writes the part of GitHub's API description that the tests' stand-in is checked against: the types of the calls that
// Fanfold makes, with none of the prose. The file is generated/api.github.com.json of the package @octokit/openapi.
import { readFileSync, writeFileSync } from 'node:fs';

const OPERATIONS = [
  'pulls/list',
  'pulls/create',
  'pulls/get',
  'pulls/update',
  'pulls/list-reviews',
  'pulls/list-review-comments',
  'issues/get',
  'issues/list-comments',
  'repos/get-combined-status-for-ref',
  'repos/get-collaborator-permission-level',
  'checks/list-for-ref',
  'actions/list-workflow-runs-for-repo',
  'actions/list-jobs-for-workflow-run',
  'actions/download-job-logs-for-workflow-run',
];

const api = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'));
const schemas = {};
const follow = (node) =>
  node?.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((parent, key) => parent[key], api)
    : node;

function typesOf(schema) {
  if (!schema) return undefined;
  if (schema.$ref) {
    const name = schema.$ref.split('/').at(-1);
    if (!(name in schemas)) {
      schemas[name] = {};
      schemas[name] = typesOf(follow(schema));
    }
    return { $ref: `#/schemas/${name}` };
  }
  const { type, required, properties, items, allOf, oneOf, anyOf = oneOf } = schema;
  const own = {
    type,
    required,
    enum: schema.enum,
    properties: properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, typesOf(each)])),
    items: typesOf(items),
    allOf: allOf?.map(typesOf),
    anyOf: anyOf?.map(typesOf),
  };
  return schema.nullable ? { anyOf: [{ type: 'null' }, own] } : own;
}

const operations = {};
for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, { operationId, parameters = [], requestBody, responses }] of Object.entries(methods)) {
    if (!OPERATIONS.includes(operationId)) continue;
    const [status, reply] = Object.entries(responses)[0];
    operations[operationId] = {
      method: method.toUpperCase(),
      path,
      query: parameters.map(follow).flatMap((each) => (each.in === 'query' ? each.name : [])),
      body: typesOf(requestBody?.content['application/json'].schema),
      status: Number(status),
      reply: typesOf(follow(reply).content?.['application/json'].schema),
    };
  }
}
const source = `Types from GitHub's REST API description, in @octokit/openapi ${api.info.version} (MIT licence).`;
writeFileSync(
  new URL('../fixtures/github-api.json', import.meta.url),
  `${JSON.stringify({ source, operations, schemas })}\n`,
);
