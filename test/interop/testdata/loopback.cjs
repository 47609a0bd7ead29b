// Preloaded (node -r) into every Node program that the tests start, to keep it on loopback.
const net = require('node:net');
const { listen } = net.Server.prototype;
const { connect } = net.Socket.prototype;

// Given no host, Node binds every interface. The line on standard error tells the test which port 0 became.
net.Server.prototype.listen = function (...args) {
  if (/^\d+$/.test(String(args[0])) && typeof args[1] !== 'string') args.splice(0, 1, Number(args[0]), '127.0.0.1');
  this.once('listening', () => console.error(`listening on 127.0.0.1:${this.address().port}`));
  return listen.apply(this, args);
};

// The job servers front paid services. A new version that ignores our base URL must fail, not reach one.
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof second === 'string' ? second : first.host;
  if (host && !['127.0.0.1', 'localhost', '::1'].includes(host)) throw new Error(`${host} is not loopback`);
  return connect.apply(this, args);
};
