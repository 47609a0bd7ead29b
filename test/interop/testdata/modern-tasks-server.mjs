// A 2026-07-28 tasks server. The wire behaviour is the official SDK's; only the tool bodies are ours.
// Usage: node modern-tasks-server.mjs [stdio]. Without the argument it serves HTTP on $PORT.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer, createMcpHandler, inputRequired } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import { toNodeHandler } from '@modelcontextprotocol/node';
import * as z from 'zod';

const store = new InMemoryTaskStore();
const tasks = new TasksExtension(store, { defaultPollIntervalMs: 200 });
const text = (t, more) => ({ content: [{ type: 'text', text: t }], ...more });
const form = (message, key, type) => ({ method: 'elicitation/create',
  params: { mode: 'form', message, requestedSchema: { type: 'object', properties: { [key]: { type } }, required: [key] } } });
const asTask = work => async (args, ctx) => {
  const task = await tasks.create(ctx, { ttlMs: args.ttlMs });
  const h = store.handle(task.taskId);
  work(args, h).then(h.complete, e => h.fail({ code: -32603, message: e.message }));
  return task;
};

function build() {
  const s = new McpServer({ name: 'modern-tasks', version: '1.0.0' }, { extensions: [tasks] });
  const tool = (name, shape, fn) => s.registerTool(name, { inputSchema: z.object(shape) }, fn);
  const slow = asTask(async ({ ms }, h) => {
    await h.status(`sleeping ${ms} ms`);
    await sleep(ms, null, { signal: h.signal });
    return text(`slept ${ms} ms`, { structuredContent: { ms } });
  });
  tool('echo', { text: z.string() }, async a => text(a.text));
  tool('slow', { ms: z.number().default(1000), ttlMs: z.number().nullable().optional() }, slow);
  tool('ask', {}, asTask(async (_, h) => text(JSON.stringify(await h.requireInput({ name: form('Your name?', 'name', 'string') })))));
  tool('ask_two', {}, asTask(async (_, h) => text(JSON.stringify(await h.requireInput({
    name: form('Your name?', 'name', 'string'), ok: form('Proceed?', 'ok', 'boolean') })))));
  tool('tool_error', {}, asTask(async () => text('tool says no', { isError: true })));
  tool('fail', {}, asTask(async () => { throw new Error('job blew up'); }));
  // Asks in the reply to the call itself, before any task exists.
  tool('ask_then_task', {}, async (_, ctx) => ctx.mcpReq.inputResponses?.ok
    ? slow({ ms: 300 }, ctx)
    : inputRequired({ inputRequests: { ok: form('Start the job?', 'ok', 'boolean') } }));
  return s;
}

if (process.argv[2] === 'stdio') serveStdio(build);
else createServer(toNodeHandler(createMcpHandler(build))).listen(Number(process.env.PORT), '127.0.0.1');
