// Preloaded (node -r) into every Node program that the tests start, to keep it on loopback.
const net = require('node:net');
const { _listen2: bind } = net.Server.prototype;
const { connect } = net.Socket.prototype;

// Given no host, Node binds every interface. Giving listen() one would make it bind later, and some
// mocks read their port at once. The line on standard error tells the test which port 0 became.
net.Server.prototype._listen2 = function (address, port, family, ...rest) {
  this.once('listening', () => console.error(`listening on 127.0.0.1:${this.address().port}`));
  return bind.call(this, address || '127.0.0.1', port, address ? family : 4, ...rest);
};

// The job servers front paid services. A new version that ignores our base URL must fail, not reach one.
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof second === 'string' ? second : first.host;
  if (host && !['127.0.0.1', 'localhost', '::1'].includes(host)) throw new Error(`${host} is not loopback`);
  return connect.apply(this, args);
};
