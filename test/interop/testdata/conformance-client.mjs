// Plays the user for the conformance suite, which runs this with its server's URL as the last argument.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const exitAuth = 4;
const maxLogins = 3;

const command = {
  initialize: ['info'],
  tools_call: ['call', 'add_numbers', 'a=2', 'b=3'],
  'elicitation-sep1034-client-defaults': ['call', 'test_client_elicitation_defaults', '--on-input', 'defaults'],
  'sse-retry': ['call', 'test_reconnection'],
}[scenario] ?? ['call', 'test-tool'];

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

function mcptask(...args) {
  console.error('$ mcptask', ...args);
  const common = ['-s', process.argv.at(-1), '--timeout', '30s', '--trace', '-'];
  // A client that was registered for logging in is not one for the client-credentials grant.
  const given = args[0] === 'auth' || scenario !== 'auth/pre-registration' ? client : {};
  return spawnSync('mcptask', [...common, ...args], { env: { ...env, ...given }, stdio: ['ignore', 'inherit', 'inherit'] }).status ?? 1;
}

let exit = mcptask(...command);
for (let logins = 0; exit === exitAuth && logins < maxLogins; logins++) {
  if (mcptask('auth', 'login', ...loginFlags) !== 0) break;
  exit = mcptask(...command);
}
process.exit(exit);
