// Plays the user for the conformance suite, which runs this with its server's URL as the last argument.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const exitAuth = 4;
const maxLogins = 3;

const call = (tool, args, ...flags) => run('call', tool, '--args', JSON.stringify(args), ...flags);

// What a user does in each scenario. Any other needs only one call.
const scenarios = {
  initialize: () => run('info'),
  tools_call: () => run('call', 'add_numbers', 'a=2', 'b=3'),
  'elicitation-sep1034-client-defaults': () => run('call', 'test_client_elicitation_defaults', '--on-input', 'defaults'),
  'sse-retry': () => run('call', 'test_reconnection'),
  'request-metadata': () => run('tools'),
  'sep-2322-client-request-state'() {
    const { id } = JSON.parse(mcptask('call', 'test_mrtr_echo_state').stdout);
    run('call', 'test_mrtr_unrelated');
    run('update', id, '--answer', 'confirmed=true');
    run('call', 'test_mrtr_no_state', '--answer', 'confirmed=true');
    run('call', 'test_mrtr_no_result_type');
  },
  'http-standard-headers'() {
    run('call', 'my-hyphenated-tool');
    const { resources } = JSON.parse(run('request', 'resources/list'));
    run('request', 'resources/read', JSON.stringify({ uri: resources[0].uri }));
    const { prompts } = JSON.parse(run('request', 'prompts/list'));
    run('request', 'prompts/get', JSON.stringify({ name: prompts[0].name }));
  },
  // One of the calls has a null where the schema wants a boolean.
  'http-custom-headers': () => context.toolCalls.forEach((c) => call(c.name, c.arguments, '--no-validate')),
  // Every tool that is shown is called, so the suite sees any invalid one.
  'http-invalid-tool-headers': () => lines(run('tools', '--jq', '.name')).forEach((name) => call(name, { region: 'eu' }, '--no-validate')),
  'json-schema-ref-no-deref'() {
    run('tools');
    mcptask('call', 'lookup_user', 'id=ada', 'profile:={}'); // checks the arguments, though the server has no tools/call
  },
  'json-schema-2020-12-preservation'() {
    const tool = JSON.parse(run('tools', 'json_schema_2020_12_tool'));
    call('json_schema_echo', { schema: tool.inputSchema });
  },
  'sep-2640-client-no-prefetch': () => run('request', 'skills/list'),
};

// The suite only compares this URL with the client id; nothing fetches it.
const loginFlags = scenario === 'auth/basic-cimd'
  ? ['--client-metadata-url', 'https://conformance-test.local/client-metadata.json'] : [];

// The suite's authorization servers approve at once, so following redirects is all that a browser has to do.
const env = { ...process.env, BROWSER: 'curl --silent --show-error --location --max-time 20 --output /dev/null' };
const client = { MCPTASK_CLIENT_ID: context.client_id, MCPTASK_CLIENT_SECRET: context.client_secret };
if (context.private_key_pem) {
  env.MCPTASK_CLIENT_KEY_FILE = `${process.env.HOME}/client-key.pem`;
  writeFileSync(env.MCPTASK_CLIENT_KEY_FILE, context.private_key_pem, { mode: 0o600 });
}

if (context.valid_jwt) {
  env.MCPTASK_ASSERTION_FILE = `${process.env.HOME}/assertion.jwt`;
  writeFileSync(env.MCPTASK_ASSERTION_FILE, context.valid_jwt, { mode: 0o600 });
}

const lines = (text) => text.trim().split('\n');

function mcptask(...args) {
  console.error('$ mcptask', ...args);
  const common = ['-s', process.argv.at(-1), '--timeout', '60s', '--trace', '-'];
  // A client that was registered for logging in is not one for the client-credentials grant.
  const given = args[0] === 'auth' || scenario !== 'auth/pre-registration' ? client : {};
  return spawnSync('mcptask', [...common, ...args], { env: { ...env, ...given }, stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8' });
}

// run logs in when it is told to, and returns the output of a command that must succeed.
function run(...args) {
  let result = mcptask(...args);
  for (let logins = 0; result.status === exitAuth && logins < maxLogins; logins++) {
    if (mcptask('auth', 'login', ...loginFlags).status !== 0) break;
    result = mcptask(...args);
  }
  if (result.status !== 0) process.exit(result.status ?? 1);
  return result.stdout;
}

(scenarios[scenario] ?? (() => run('call', 'test-tool')))();
